"""Print pip constraints that hold each dependency at the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["parquet"]):
    print(requirement.replace(">=", "=="))
