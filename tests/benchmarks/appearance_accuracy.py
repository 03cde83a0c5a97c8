"""The labelled figures in docs/appearance.md, and contact sheets for judging the rest by eye.

    python -m tests.benchmarks.appearance_accuracy FOLDER

FOLDER, which must be outside the project, keeps the vectors and gets the sheets. The first run takes
about six minutes. Empty it after any change to the encoder.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from ageaudit.engine.vision.appearance import encoder, files
from ageaudit.engine.vision.appearance.attributes import describe_face, reference_age
from ageaudit.engine.vision.appearance.catalogue import CATEGORIES, FLAGS
from ageaudit.engine.vision.appearance.prompt_store import load_prompts
from tests.benchmarks.timing import DATA, MODELS
from tests.vision.appearance.heads import SETS, head_in, is_held_out, labels_of

SHEET_COLUMNS, SHEET_ROWS = 6, 4


def embedded(name, folder):
    path = folder / f"{name}.npz"
    if not path.exists():
        model_folder, rows = files.require(MODELS), []
        for file in labels_of(DATA, name):
            if head := head_in(DATA / file, MODELS):
                vector = encoder.embed_head(head.picture, head.box, head.roll, model_folder)
                shows_hair = encoder.shows_hair(head.picture.size, head.box, head.roll)
                rows.append((file, np.frombuffer(vector, "<f2"), head.monochrome, shows_hair))
        names, vectors, monochrome, shows_hair = zip(*rows, strict=True)
        np.savez(path, files=names, vectors=vectors, monochrome=monochrome, shows_hair=shows_hair)
    stored = np.load(path)
    return zip(stored["files"], stored["vectors"], stored["monochrome"], stored["shows_hair"], strict=True)


def described(folder):
    """A row for each face, with its labels and what the model saw."""
    prompts, rows = load_prompts(files.require(MODELS)), []
    for name in SETS:
        labels = labels_of(DATA, name)
        for file, vector, monochrome, shows_hair in embedded(name, folder):
            values = describe_face(vector.tobytes(), prompts, monochrome=monochrome, shows_hair=shows_hair)
            row = {key.removeprefix("appearance."): value for key, value in values.items()}
            row["reference"] = reference_age(vector.tobytes(), prompts)
            rows.append(labels[file] | row | {"file": file, "set": name, "held_out": is_held_out(file)})
    faces = pd.DataFrame(rows)
    return faces.assign(age=pd.to_numeric(faces.age, errors="coerce"), bald=faces.bald.eq(True))


def show(title, hits):
    print(f"  {title}: {hits.sum()} of {len(hits)} ({hits.mean():.1%})")


def against_labels(faces):
    portraits = faces[faces.set == "portraits"]
    eyewear = portraits.glasses | portraits.sunglasses
    show("eyewear found", eyewear[portraits.eyewear == "yes"])
    show("eyewear flagged falsely", eyewear[portraits.eyewear == "no"])
    coloured = portraits[~portraits.hair.isin(["", "bald"])]
    show("hair colour right, counting none as wrong", coloured.hair_colour == coloured.hair)
    for colour, given in coloured.groupby("hair_colour"):
        show(f"  precision of {colour}", given.hair == colour)
    show("bald heads found", portraits.bald[portraits.hair == "bald"])
    happy = portraits.expression == "happiness"
    show("happiness that is labelled smiling", portraits.smiling[happy] == "yes")
    show("smiles given happiness", happy[portraits.smiling == "yes"])

    children = faces[(faces.set == "fgnet") & (faces.age < 13)]
    show("FG-NET under 13 with facial hair", children.beard | children.moustache | children.sideburns)
    show("under 3 and bald", faces.bald[faces.age < 3])
    for name, minors in faces[faces.age < 18].groupby("set"):
        error = minors.reference - minors.age
        print(f"  reference on {name}'s minors: MAE {error.abs().mean():.2f}, bias {error.mean():+.2f}")
        show("  taken for adults", minors.reference >= 18)
        show("  aged 13 to 17, taken for adults", minors.reference[minors.age >= 13] >= 18)


def write_sheets(faces, folder):
    """For each flag and each category's value, a random sample of the heads that were given it."""
    given = {flag.name: faces[flag.name.removeprefix("appearance.")] for flag in FLAGS}
    for category in CATEGORIES:
        values = faces[category.name.removeprefix("appearance.")]
        given |= {f"{category.name}.{choice.value}": values == choice.value for choice in category.choices}
    for name, chosen in given.items():
        sheet = Image.new("RGB", (SHEET_COLUMNS * encoder.SIDE, SHEET_ROWS * encoder.SIDE))
        sample = faces.file[chosen].sample(frac=1, random_state=0).head(SHEET_COLUMNS * SHEET_ROWS)
        for place, file in enumerate(sample):
            head = head_in(DATA / file, MODELS)
            row, column = divmod(place, SHEET_COLUMNS)
            pixels = encoder.head_pixels(head.picture, head.box, head.roll)
            sheet.paste(Image.fromarray(pixels), (column * encoder.SIDE, row * encoder.SIDE))
        sheet.save(folder / f"{name}.png", compress_level=1)


def evaluate(folder):
    folder.mkdir(parents=True, exist_ok=True)
    faces = described(folder)
    for title, part in ("The held-out half", faces[faces.held_out]), ("Both halves", faces):
        print(f"{title}: {len(part):,} faces")
        against_labels(part)
    print("Per cent of FairFace's groups, both halves")
    fairface = faces[faces.set == "fairface"]
    flags = [flag.name.removeprefix("appearance.") for flag in FLAGS]
    seen = pd.get_dummies(fairface[[*flags, "expression"]])
    print((100 * seen.groupby(fairface.race).mean()).T.round().astype(int).to_string())
    write_sheets(faces[faces.held_out & (faces.set != "london")], folder)


if __name__ == "__main__":
    evaluate(Path(sys.argv[1]))
