import lhotse
import pytest


@pytest.fixture
def prepared(kasr, tmp_path):
    def run(corpus, source, *options):
        """Each id's split, text, speaker and duration."""
        out, found = tmp_path / f"out{len(list(tmp_path.glob('out*')))}", {}
        run.err = kasr("prepare", corpus, source, out, *options).err
        for path in sorted(out.glob("cuts_*.gz")):
            lhotse.validate(cuts := lhotse.load_manifest(path), read_data=True)
            split = path.name[5:-9]
            for cut in cuts:
                name, (said,) = f"{split}/{cut.id}" if cut.id in found else cut.id, cut.supervisions
                found[name] = (split, said.text, said.speaker, cut.duration)
        return found

    return run
