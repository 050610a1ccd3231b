def push() -> None:
    raise NotImplementedError
