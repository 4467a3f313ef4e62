"""`maskwatch dataset`."""

from pathlib import Path
from typing import Annotated

import typer

from maskwatch.cli import filters
from maskwatch.cli.output import Format, FormatOption, counted, note, print_rows, progress
from maskwatch.reports.query import Query
from maskwatch.research.datasets.choices import Among, Grouping, LabelFormat

dataset = typer.Typer(no_args_is_help=True, help="Sample frames for labelling; convert, split and describe labels.")
app = typer.Typer()
app.add_typer(dataset, name="dataset")

Labels = Annotated[Path, typer.Argument(metavar="LABELS", help="COCO, Pascal VOC, YOLO, WIDER FACE or MAFA labels.")]
NewFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]
Pictures = Annotated[Path | None, typer.Option(metavar="DIR", help="Where the pictures are, if not by the labels.")]
Classes = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="THEIRS=OURS",
        help="What a class of the labels means: mask, no_mask, unsure, face, ignore or drop. Repeatable.",
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same draw.")]
FORMAT_HELP = "CVAT and Label Studio take coco; darknet is CVAT's YOLO 1.1."


@dataset.command()
def sample(
    folder: NewFolder,
    count: Annotated[int, typer.Option(metavar="N", help="How many frames.")] = 500,
    among: Annotated[
        Among, typer.Option(case_sensitive=False, help="Frames with a face, to train on, or all, to calibrate on.")
    ] = Among.faces,
    apart: Annotated[
        float | None, typer.Option(metavar="MINUTES", help="Between one camera's frames with faces; 60 by default.")
    ] = None,
    seed: Seed = 0,
    exclude: Annotated[
        list[Path] | None, typer.Option(metavar="LABELS", help="An earlier sample, not to be drawn again. Repeatable.")
    ] = None,
    label_format: Annotated[
        LabelFormat, typer.Option("--as", case_sensitive=False, help=FORMAT_HELP)
    ] = LabelFormat.coco,
    prelabels: Annotated[bool, typer.Option(help="Start from the model's boxes, marked model-labelled.")] = True,
    classes: Classes = None,
    camera: filters.Cameras = None,
    region: filters.Regions = None,
    tag: filters.Tags = None,
    first: filters.First = None,
    last: filters.Last = None,
    model: filters.Model = None,
) -> None:
    """Export stored frames, drawn at random, for labelling. They are originals, and show people."""
    from maskwatch.labels import ClassMap, read_label_sets
    from maskwatch.research.datasets import sampling

    excluded = read_label_sets(exclude or (), locate=False, classes=ClassMap.parse(classes))
    earlier = [image for images in excluded for image in images]
    options = sampling.SampleOptions(count, among, apart, seed, earlier)
    query = Query.parse(camera, region, first, last, model=model, tag=tag)
    with filters.open_study() as study, progress("Frames", count) as advance:
        images = sampling.sample(study, query, options, folder, label_format, prelabels, advance)
    cameras, boxes = {image.attributes["camera"] for image in images}, sum(len(image.faces) for image in images)
    note(f"Wrote {counted(len(images), 'frame')} of {counted(len(cameras), 'camera')} to {folder}.")
    if len(images) < count:
        spacing = f" at least {options.gap.total_seconds() / 60:g} minutes apart" if options.gap else ""
        note(f"That is fewer than {count:,}: the study has no more such frames{spacing}.")
    if boxes:
        note(f"Its pre-labels ({boxes:,}) are model-labelled: correct them, and add the faces that the model missed.")


@dataset.command()
def convert(
    labels: Labels,
    folder: NewFolder,
    label_format: Annotated[
        LabelFormat, typer.Option("--as", "--to", case_sensitive=False, help=FORMAT_HELP)
    ] = LabelFormat.coco,
    pictures: Pictures = None,
    classes: Classes = None,
) -> None:
    """Write labels in another format, with a copy of their pictures."""
    from maskwatch.labels import ClassMap, read_labels
    from maskwatch.research.datasets import writing

    images = read_labels(labels, pictures, classes=ClassMap.parse(classes))
    with progress("Pictures", len(images)) as advance:
        writing.convert(images, folder, label_format, advance)
    note(f"Wrote the labels of {counted(len(images), 'picture')} to {folder}.")


@dataset.command()
def split(
    labels: Labels,
    folder: NewFolder,
    folds: Annotated[int, typer.Option(metavar="K", min=2, max=100, help="How many folds.")] = 3,
    by: Annotated[Grouping, typer.Option(case_sensitive=False, help="What stays in one fold.")] = Grouping.camera,
    seed: Seed = 0,
    pictures: Pictures = None,
    classes: Classes = None,
    form: FormatOption = Format.table,
) -> None:
    """Write a train.json and a test.json for each fold, keeping a camera in one."""
    from maskwatch.labels import ClassMap, read_labels
    from maskwatch.research.datasets import splits

    print_rows(
        splits.COLUMNS,
        splits.split(read_labels(labels, pictures, classes=ClassMap.parse(classes)), folder, folds, by, seed),
        form,
    )
    note(f"Wrote {folder / 'fold-1'} to {folder / f'fold-{folds}'}. The rows are their test parts.")


@dataset.command()
def stats(
    labels: Labels,
    pictures: Pictures = None,
    classes: Classes = None,
    plot: filters.Plot = None,
    form: FormatOption = Format.table,
) -> None:
    """Count the classes and the faces a picture, and give the faces' sizes and places."""
    from maskwatch.labels import ClassMap, read_labels
    from maskwatch.research.datasets.statistics import COLUMNS, Statistics

    images = read_labels(labels, pictures, classes=ClassMap.parse(classes))
    statistics = Statistics.of(images)
    if plot:
        from maskwatch.research.datasets.plots import plot_statistics

        plot_statistics(statistics, plot, labels.resolve().name)
        note(f"Wrote {plot}")
    styles = {"share": ".1%", "a_picture": ".2f"} | {name: ".1f" for name in COLUMNS if name.startswith("size")}
    rows = statistics.rows()
    print_rows(COLUMNS, rows, form, styles=styles)
    note(f"{counted(len(images), 'picture')}, {len(images) - rows[-1]['pictures']:,} without a face.")


@dataset.command()
def agree(
    first: Annotated[Path, typer.Argument(metavar="LABELS", help="One set of labels.")],
    second: Annotated[Path, typer.Argument(metavar="OTHER", help="Another, for the same pictures.")],
    iou: Annotated[float, typer.Option(min=0.01, max=1, help="The overlap at which two boxes are one face.")] = 0.5,
    confusion: Annotated[bool, typer.Option("--confusion", help="Print faces by their class in each set.")] = False,
    classes: Classes = None,
    form: FormatOption = Format.table,
) -> None:
    """Measure how well two sets of labels agree on boxes and classes."""
    from maskwatch.labels import ClassMap, read_label_sets
    from maskwatch.research.datasets import agreement

    one, other = read_label_sets([first, second], locate=False, classes=ClassMap.parse(classes))
    found = agreement.agree(one, other, iou)
    rows = found.confusion() if confusion else [found.summary()]
    print_rows(list(rows[0]), rows, form, styles=filters.percentages(rows[0]))
