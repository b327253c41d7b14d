"""What database drivers and API clients return has a form. The objects are the libraries' own, made offline."""

import io
import types

import pytest

from call.test_results_of_libraries import sent


def test_a_pyarrow_table_keeps_every_column():
    pa = pytest.importorskip("pyarrow")
    columns = [[1], [2], pa.array([0.1], pa.float32()), pa.array([1001], pa.timestamp("ns", "UTC"))]
    table = pa.table(
        [*columns, pa.array([10**9 + 1], pa.duration("ns"))], names=["id", "id", "x", "at", "took"]
    )
    record = {"id": 1, "id_2": 2, "x": 0.1, "at": "1970-01-01T00:00:00.000001Z", "took": "PT1S"}
    assert sent(table, pa.Table) == sent(table.to_batches()[0]) == [record]
    assert sent([table["x"], pa.array(["a", None]), pa.scalar(3)]) == [[0.1], ["a", None], 3]


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("asyncpg", "Range"),
        ("psycopg.types.range", "Range"),
        ("psycopg2.extras", "NumericRange"),
        ("sqlalchemy.dialects.postgresql", "Range"),
    ],
)
def test_a_postgresql_range(module, name):
    made = getattr(pytest.importorskip(module), name)(1, 5)
    assert sent([made]) == [{"lower": 1, "upper": 5, "lower_inc": True, "upper_inc": False, "isempty": False}]


def test_a_psycopg2_row_with_a_repeated_column():
    extras = pytest.importorskip("psycopg2.extras")
    # As a DictCursor has it after `SELECT 1 AS id, 'ann' AS name, 2 AS id`.
    row = extras.DictRow(types.SimpleNamespace(index={"id": 2, "name": 1}, description=range(3)))
    row[:] = 1, "ann", 2
    assert sent([row], list[extras.DictRow]) == [{"column_1": 1, "name": "ann", "id": 2}]


def test_bson_values_and_a_write_result():
    bson, results = pytest.importorskip("bson"), pytest.importorskip("pymongo.results")
    key = bson.ObjectId("0" * 24)
    values = [
        bson.Decimal128("1.50"),
        bson.Timestamp(1, 2),
        bson.DBRef("c", key),
        bson.Regex("a+"),
        bson.DatetimeMS(5),
    ]
    assert sent(values) == ["1.50", {"time": 1, "inc": 2}, {"$ref": "c", "$id": str(key)}, "a+", 5]
    assert sent(results.InsertOneResult(key, True)) == {"acknowledged": True, "inserted_id": str(key)}
    assert sent(results.DeleteResult({}, False)) == {"acknowledged": False}


@pytest.mark.parametrize(
    ("content_type", "content", "body"),
    [
        ("application/json", b'{"a": 1}', {"a": 1}),
        ("text/plain", "grüße".encode(), "grüße"),
        ("text/plain", "grüße".encode("latin-1"), "grüße"),
        ("text/plain; charset=utf-16", "grüße".encode("utf-16"), "grüße"),
        ("image/png", b"\x89PNG\xff\x00", "iVBOR/8A"),
    ],
)
def test_the_body_of_a_requests_response(content_type, content, body):
    requests, urllib3 = pytest.importorskip("requests"), pytest.importorskip("urllib3")
    raw = urllib3.HTTPResponse(
        io.BytesIO(content), {"content-type": content_type}, 200, preload_content=False
    )
    request = requests.Request("GET", "http://127.0.0.1/").prepare()
    response = requests.adapters.HTTPAdapter().build_response(request, raw)
    assert sent(response, requests.Response) == {"status_code": 200, "body": body}


def test_an_async_slack_response_is_not_asked_for_further_pages():
    pytest.importorskip("aiohttp")
    module = pytest.importorskip("slack_sdk.web.async_slack_response")
    data = {"ok": True, "response_metadata": {"next_cursor": "2"}}
    response = module.AsyncSlackResponse(
        client=None, http_verb="POST", api_url="", req_args={}, data=data, headers={}, status_code=200
    )
    assert sent(response, module.AsyncSlackResponse) == data


def test_docker_and_elasticsearch_objects():
    models, transport = (
        pytest.importorskip("docker.models.containers"),
        pytest.importorskip("elastic_transport"),
    )
    assert sent([models.Container({"Id": "c1"})], list[models.Container]) == [{"Id": "c1"}]
    assert sent(transport.ObjectApiResponse({"took": 1}, None)) == {"took": 1}


def test_a_jira_issue_and_its_fields():
    resources = pytest.importorskip("jira.resources")
    raw = {"id": "1", "key": "A-1", "fields": {"summary": "Leak", "status": {"name": "Open"}}}
    issue = resources.Issue({}, None, raw)
    assert (sent(issue, resources.Issue), sent(issue.fields)) == (raw, raw["fields"])
