from foodkb.learning.base_models import find_base as find_base  # MOVE
