"""Uses SQS as boto3's users do. Its argument is the endpoint."""
import sys

import boto3

sqs = boto3.resource("sqs", endpoint_url=sys.argv[1])
dead = sqs.create_queue(QueueName="boto-dead")
policy = '{"deadLetterTargetArn": "%s", "maxReceiveCount": 1}' % dead.attributes["QueueArn"]
queue = sqs.create_queue(QueueName="boto", Attributes={"RedrivePolicy": policy}, tags={"team": "<a>"})
client = sqs.meta.client
assert client.list_queue_tags(QueueUrl=queue.url)["Tags"] == {"team": "<a>"}
assert [q.url for q in dead.dead_letter_source_queues.all()] == [queue.url]

attributes = {"n": {"DataType": "Number", "StringValue": "1.5"}, "b": {"DataType": "Binary", "BinaryValue": b"\0\xff"}}
bodies = ["<é>&\r\n %d" % i for i in range(10)]
sent = queue.send_messages(Entries=[{"Id": str(i), "MessageBody": b, "MessageAttributes": attributes} for i, b in enumerate(bodies)])
assert len(sent["Successful"]) == 10, sent
got = queue.receive_messages(MaxNumberOfMessages=10, MessageAttributeNames=["All"], AttributeNames=["All"])
assert [m.body for m in got] == bodies
assert got[0].message_attributes == attributes and got[0].attributes["ApproximateReceiveCount"] == "1"
queue.delete_messages(Entries=[{"Id": m.message_id, "ReceiptHandle": m.receipt_handle} for m in got[1:]])
got[0].change_visibility(VisibilityTimeout=0)
assert queue.receive_messages() == []
assert [m.body for m in dead.receive_messages()] == bodies[:1]

queue.delete()
try:
    sqs.get_queue_by_name(QueueName="boto")
except client.exceptions.QueueDoesNotExist:
    print("done")
