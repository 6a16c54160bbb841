from dataclasses import dataclass


def line(x, data, link):
    return link(x) + len(data)


@dataclass
class Line:
    slope: float

    def __call__(self, x):
        return self.slope * x
