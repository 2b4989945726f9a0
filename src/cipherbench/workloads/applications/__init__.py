"""Whole programs, from each of the papers that has any."""

from typing import Any

from cipherbench.workloads.applications.base import Application
from cipherbench.workloads.applications.bootstrap import Refresh
from cipherbench.workloads.applications.cnn import Cnn
from cipherbench.workloads.applications.hcnn import Hcnn5, Hcnn11
from cipherbench.workloads.applications.helr import Helr
from cipherbench.workloads.applications.img_col import ImgCol
from cipherbench.workloads.applications.mlp import Mlp
from cipherbench.workloads.applications.ordering import Min, Sorting
from cipherbench.workloads.applications.private_q import PrivateQuery
from cipherbench.workloads.applications.resnet import ResNet

__all__ = ["APPLICATIONS", "Application"]

APPLICATIONS: tuple[Application[Any], ...] = (
    Sorting(),
    Min(),
    Mlp(),
    ImgCol(),
    PrivateQuery(),
    Cnn(),
    Refresh(),
    Helr(),
    *map(ResNet, (20, 32, 56)),
    Hcnn5(),
    Hcnn11(),
)
