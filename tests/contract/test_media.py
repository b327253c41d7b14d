"""Media arrives natively or with a stated fallback, and nothing large is lost."""

from contract.support import failed, is_same, png, supports
from toolcast import Audio, File, Image, Result
from toolcast_adapters.testing import play

KINDS = {
    "Images": Image(png(8), "image/png"),
    "PDF": File(b"%PDF-1.4\n%%EOF\n", "application/pdf", "bill.pdf"),
    "Audio": Audio(b"RIFF\x24\0\0\0WAVEfmt ", "audio/wav"),
    "Other files": File(b"PK\x05\x06" + bytes(18), "application/zip", "all.zip"),
}


def test_each_kind_arrives_or_is_said_to_be_left_out(target):
    def attach(kind: str, caption: bool):
        return ["Here it is.", KINDS[kind]] if caption else KINDS[kind]

    calls = [{"kind": kind, "caption": caption} for kind in KINDS for caption in (True, False)]
    run = play(target, [attach], [("attach", call) for call in calls])

    for call, shown in zip(calls, run.results, strict=True):
        sent = KINDS[call["kind"]]
        assert not shown.is_error
        assert ("Here it is." in shown.text) == call["caption"]
        if supports(target, call["kind"]):
            [arrived] = shown.media
            assert is_same(target, arrived, sent)
        else:
            assert shown.media == []
            assert "Left out" in shown.text
            assert sent.media_type in shown.text


def test_a_text_file_arrives_and_an_error_with_a_picture_is_still_an_error(target):
    def table():
        return File("a,b\n1,ü\n".encode(), "text/csv", "t.csv")

    def screenshot():
        return Result(["The page broke.", KINDS["Images"]], is_error=True)

    csv, broken = play(target, [table, screenshot], [("table", {}), ("screenshot", {})]).results
    assert "1,ü" in csv.text + "".join(media.data.decode() for media in csv.media)
    assert failed(target, broken)
    assert "The page broke." in broken.text
    assert broken.media or "Left out" in broken.text


def test_a_5_mb_image_and_a_200_000_character_text_are_not_lost(target):
    photo = Image(png(1300), "image/png")
    report = " ".join(f"row{number:06}" for number in range(20_000)) + "."
    assert (len(photo.data) > 5_000_000, len(report)) == (True, 200_000)

    def give(what: str):
        return {"photo": photo, "report": report, "both": [report, KINDS["Images"]], "end": "end"}[what]

    steps = [("give", {"what": what}) for what in ("report", "both", "photo", "end")]
    text, both, picture, end = play(target, [give], steps).results

    assert (end.text, picture.is_error or False) == ("end", False)
    if supports(target, "Images") and target != "bedrock":  # Bedrock takes images up to 3.75 MB.
        assert len(picture.media) == len(both.media) == 1
        assert target == "claude" or is_same(target, picture.media[0], photo)  # Its CLI scales it down.
    else:
        assert "Left out" in picture.text
    if target == "pydantic_deep":  # Its own tests read the file back.
        assert "read_file" in text.text
    else:
        assert text.text == report
        assert report in both.text
