"""The loopback servers refuse what the services' published lists leave out."""

import boto3
import pytest
import requests
from botocore.exceptions import ClientError

from tests.support.servers.photos import encoded, noise


@pytest.mark.parametrize(
    ("attribute", "status"),
    [("hair", 200), ("makeup", 400), ("gender", 400), ("emotion", 400), ("mask", 400)],
)
def test_the_azure_server_refuses_an_unlisted_attribute(serve, attribute, status):
    server = serve("azure")
    response = requests.post(
        f"{server.url}/face/v1.2/detect",
        params={"returnFaceId": "false", "returnFaceAttributes": f"age,{attribute}"},
        headers={"Ocp-Apim-Subscription-Key": server.KEYS[0]},
        data=encoded(noise(0)),
        timeout=10,
    )
    assert response.status_code == status


def test_the_aws_server_refuses_an_unlisted_attribute(serve):
    serve("aws")
    client, image = boto3.Session().client("rekognition"), {"Bytes": encoded(noise(0))}
    assert client.detect_faces(Image=image, Attributes=["SMILE"])["FaceDetails"]
    with pytest.raises(ClientError, match="InvalidParameterException"):
        client.detect_faces(Image=image, Attributes=["MAKEUP"])
