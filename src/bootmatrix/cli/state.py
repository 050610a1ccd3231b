def state() -> None:
    raise NotImplementedError
