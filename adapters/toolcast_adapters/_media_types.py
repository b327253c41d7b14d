"""The media types that every major model takes in a tool's result. Another can end the run."""

IMAGES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
IMAGES_AND_PDF = IMAGES | {"application/pdf"}
