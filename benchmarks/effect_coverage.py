"""How often the interval of `maskwatch effect` holds a planted effect, in seeded simulations.

python -m benchmarks.effect_coverage [--runs 1000]
"""

import argparse

from tests.mandates import Scenario, tally

SCENARIOS = {
    "3 cameras a side": Scenario(cameras=3),
    "8 cameras": Scenario(),
    "30 cameras": Scenario(cameras=30),
    "no control": Scenario(control=False),
    "no shocks": Scenario(shock_spread=0),
    "shocks of 3 days": Scenario(shock_days=3),
    "shocks of 10 days": Scenario(shock_days=10),
    "shocks that fade over a week": Scenario(shocks="fading", shock_days=7),
    "rare shocks": Scenario(shocks="events"),
    "a window of 14 days": Scenario(window=14),
    "a window of 7 days": Scenario(window=7),
    "10 sightings a day": Scenario(sightings=10),
    "3 cameras that respond unalike": Scenario(cameras=3, response_spread=0.3, shock_spread=0.1),
    "8 cameras that respond unalike": Scenario(response_spread=0.3, shock_spread=0.1),
    "a rise of 16 points, 3 cameras": Scenario(cameras=3, effect=0.8, shock_spread=0.15),
    "a rise of 16 points, 30 cameras": Scenario(cameras=30, effect=0.8, shock_spread=0.15),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    print(f"{'':34}{'covered':>9}{'found':>9}{'not parallel':>14}{'width':>9}")
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        found = tally(scenario, runs, seed)
        print(
            f"{name:34}{found.covered:9.1%}{found.found:9.1%}{found.not_parallel:14.1%}{found.width:9.1%}", flush=True
        )


if __name__ == "__main__":
    main()
