"""The media types that every major model takes in a tool's result. Another can end the run."""

from toolcast import Media

IMAGES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})
IMAGES_AND_PDF = IMAGES | {"application/pdf"}


def pdf_name(pdf: Media) -> str:
    """OpenAI refuses a file that has no name."""
    return pdf.name or "file.pdf"
