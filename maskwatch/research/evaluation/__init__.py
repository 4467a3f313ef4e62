"""Scores detectors against labels, in the tables of the webcam paper and of MAFA."""
