"""What pyproject.toml cannot say: which packages there are, and how scrapyd-deploy's egg is made."""

from pathlib import Path

from setuptools import Command, find_packages, setup


class BuildEgg(Command):
    description = "build the egg that `scrapy deploy` uploads"
    user_options = [("dist-dir=", "d", "where to put it")]  # noqa: RUF012

    def initialize_options(self):
        self.dist_dir = "dist"

    def finalize_options(self):
        self.mkpath(self.dist_dir)

    def run(self):
        from webharvest.deployment.egg import write_egg

        with Path(self.dist_dir, "webharvest.egg").open("wb") as file:
            write_egg(file, Path.cwd())


SHIPPED = {f"webharvest.{name}": name for name in ("templates", "examples", "deploy")}

setup(
    packages=[*find_packages(include=["webharvest", "webharvest.*"]), *SHIPPED],
    package_dir=SHIPPED,
    # Every file under a package is shipped, so none can be forgotten.
    package_data={"": ["**/*"]},
    exclude_package_data={"": ["*.pyc"]},
    cmdclass={"bdist_egg": BuildEgg},
)
