import pytest

from ageaudit.engine.vision.appearance import files
from ageaudit.engine.vision.appearance.prompt_store import load_prompts


@pytest.fixture(scope="session")
def model_folder(models):
    if not files.is_installed():
        pytest.skip("the `appearance` extra is not installed")
    if files.locate(models) is None:
        pytest.skip("the appearance model is absent; `ageaudit models fetch appearance` gets it")
    return files.locate(models)


@pytest.fixture(scope="session")
def prompts(model_folder):
    return load_prompts(model_folder)
