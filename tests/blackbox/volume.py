"""Files that change as a Secret's or a ConfigMap's do."""

import shutil


class Volume:
    """Does what the kubelet does, in its order: swaps the link ..data, then mends the others."""

    def __init__(self, folder, files):
        self.folder, self.files, self.generation = folder, files, 0
        self.update({})

    def update(self, changes):
        """A file whose content is None is left out."""
        self.files = {**self.files, **changes}
        self.generation += 1
        data = self.folder / f"..{self.generation}"
        data.mkdir(parents=True)
        for name, content in self.files.items():
            if content is not None:
                (data / name).write_bytes(content)
        (self.folder / "..next").symlink_to(data.name)
        (self.folder / "..next").rename(self.folder / "..data")
        for name, content in self.files.items():
            if content is None:
                (self.folder / name).unlink(missing_ok=True)
            elif not (self.folder / name).is_symlink():
                (self.folder / name).symlink_to(f"..data/{name}")
        shutil.rmtree(self.folder / f"..{self.generation - 1}", ignore_errors=True)
