"""The Hopfield–Tank network's settings."""

from dataclasses import replace

from nnviz.core.dataset import Dataset
from nnviz.core.limits import Limit
from nnviz.core.settings import EPOCHS, Choice, Number, Settings
from nnviz.core.text import Phrase

CITIES = Limit(30, Phrase("cities"))
FEWEST_CITIES = 3
TERMS = {
    "city_energy": Phrase("cities"),
    "position_energy": Phrase("positions"),
    "decision_energy": Phrase("indecision"),
    "count_energy": Phrase("count"),
    "distance_energy": Phrase("distance"),
}

SETTINGS = (
    Choice(
        "energy",
        Phrase("Energy"),
        "improved",
        Phrase("The improved energy asks each row and column to sum to 1. The original seldom gives a valid tour."),
        options={"improved": Phrase("Improved"), "original": Phrase("Original (1985)")},
        basic=True,
    ),
    Number(
        "constraint_weight",
        Phrase("Constraints A"),
        500.0,
        Phrase("The price of visiting a city other than once, or of putting other than one city at a position."),
        low=0,
        high=1e5,
        usual=(100, 250, 500, 800),
        live=True,
        basic=True,
    ),
    Number(
        "decision_weight",
        Phrase("Indecision B"),
        50.0,
        Phrase("The price of an output between 0 and 1. Without it, several tours stay blended."),
        low=0,
        high=1e5,
        usual=(0, 25, 50, 100, 200),
        live=True,
        basic=True,
        only_if=("energy", ("improved",)),
    ),
    Number(
        "count_weight",
        Phrase("Count C"),
        200.0,
        Phrase("The price of the outputs' total differing from n′, which is one and a half times the cities."),
        low=0,
        high=1e5,
        usual=(100, 200, 400),
        live=True,
        basic=True,
        only_if=("energy", ("original",)),
    ),
    Number(
        "distance_weight",
        Phrase("Distance D"),
        200.0,
        Phrase("The price of length. Too little gives long tours; too much makes it pay to leave cities out."),
        low=0,
        high=1e5,
        usual=(0, 50, 100, 200, 500, 1000),
        live=True,
        basic=True,
    ),
    Number(
        "softness",
        Phrase("Softness u₀"),
        0.02,
        Phrase("The width of a unit's sigmoid. A smaller one is nearer to a switch."),
        low=1e-4,
        high=100,
        usual=(0.01, 0.02, 0.05),
    ),
    Number(
        "time_step",
        Phrase("Time step Δt"),
        1e-5,
        Phrase("The length of a step of Euler's method. If it is too long, the outputs flicker and never settle."),
        low=1e-9,
        high=1,
        usual=(1e-6, 5e-6, 1e-5, 2e-5, 1e-4),
        live=True,
    ),
    Number(
        "initial_noise",
        Phrase("First noise"),
        0.1,
        Phrase("How far the first potentials stray, as a share of u₀. With none, no tour can get ahead of the rest."),
        low=0,
        high=100,
        usual=(0, 0.01, 0.1, 1),
    ),
    replace(EPOCHS, default=100, help=Phrase("An epoch is 100 time steps.")),
)


def suggest(data: Dataset, given: Settings) -> Settings:
    return {"distance_weight": 500.0} if given.get("energy") == "original" else {}
