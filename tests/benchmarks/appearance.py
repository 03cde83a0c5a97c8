"""What the appearance model costs a face, beside its plain float32 pass: alone, and in a whole process."""

import resource
import statistics
import tempfile
import time
from pathlib import Path

from ageaudit.engine.vision.appearance import encoder, files
from ageaudit.engine.vision.appearance.attributes import describe_face, reference_age
from ageaudit.engine.vision.appearance.prompt_store import load_prompts
from ageaudit.engine.vision.decode import Picture
from tests.benchmarks import jobs
from tests.benchmarks.timing import DATA, MODELS, seconds
from tests.support import loopback
from tests.vision.appearance.heads import head_in

FACES, EXTRA_PHOTOS = 20, 120
OPTIONS = ("--appearance", "--provider", "reference")


def main():
    loopback.confine()
    if not (files.is_installed() and files.locate(MODELS)):
        print("Skipped: the appearance extra or its model is absent.")
        return
    model_folder = files.require(MODELS)
    heads = [head_in(path, MODELS) for path in sorted(DATA.glob("clap/images/*"))[:FACES]]

    def ours(head):
        vector = encoder.embed_head(Picture(head.picture.data), head.box, head.roll, model_folder)
        prompts = load_prompts(model_folder)
        return describe_face(vector, prompts), reference_age(vector, prompts)

    start = time.process_time()
    ours(heads[0])
    print(f"First face, with loading ({encoder.variant()}): {time.process_time() - start:.1f} s")
    for head in heads:
        ours(head)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"Peak memory, with the detector: {peak / 1e9:.2f} GB (at most 1.5)")

    plain = plain_pass(model_folder)
    # The two take turns, so that a busy machine slows both alike.
    pairs = [(seconds(ours, head), seconds(plain)) for head in heads]
    fast, slow = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"A face, from its file's bytes to its values: {fast * 1000:.0f} ms")
    print(f"The plain float32 pass alone: {slow * 1000:.0f} ms")
    print(f"Ratio: {fast / slow:.3f} (at most 0.25)")

    start_up, extra = whole_process()
    print(f"`run --appearance --provider reference` on {jobs.FEW} photos: {start_up[0]:.1f} s")
    print(f"An extra photo: {extra[0] * 1000:.0f} ms, and {extra[1] * 1000:.0f} ms of CPU time on both cores")
    print(f"The plain pass alone takes {slow / extra[1]:.1f}x that CPU time (at least 4)")


def whole_process():
    """The wall and CPU seconds of a small job, and of each further photo."""
    originals = sorted(DATA.glob("clap/images/*"))
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (
            jobs.run_afresh(jobs.fill(Path(scratch) / str(count), originals, count), *OPTIONS)
            for count in (jobs.FEW, jobs.FEW + EXTRA_PHOTOS)
        )
    return small, (large - small) / EXTRA_PHOTOS


def plain_pass(model_folder):
    import torch
    from transformers import SiglipVisionModel

    torch.set_num_threads(1)
    tower = SiglipVisionModel.from_pretrained(model_folder).eval()
    batch = torch.rand(1, 3, encoder.SIDE, encoder.SIDE) * 2 - 1
    return torch.inference_mode()(lambda: tower(pixel_values=batch))


if __name__ == "__main__":
    main()
