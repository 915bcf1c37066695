"""The parts of `.ci/release`: one file for building, and one for each kind of package."""
