package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/smithy-go"
)

const (
	keyID, secret = "tester", "not-a-real-secret"
	patience      = time.Minute
)

var onlySQS = []string{"sqs"}

// keysFlag has signatures checked.
func keysFlag(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "keys.yaml")
	keys := fmt.Sprintf("version: 1\nkeys:\n- {id: %s, secret: %s, scopes: 'read,write,admin'}\n- {id: viewer, secret: %[2]s, scopes: read}\n", keyID, secret)
	if err := os.WriteFile(path, []byte(keys), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--sqs-keys=" + path
}

func sdk(address, id, secret string) *sqs.Client {
	return sqs.New(sqs.Options{
		Region: "eu-west-1", BaseEndpoint: new("http://" + address), Retryer: aws.NopRetryer{},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret}, nil
		}),
	})
}

// sqsQueue is one queue, through the SDK.
type sqsQueue struct {
	*rig
	*sqs.Client
	url *string
}

func (s *rig) createQueue(name string, attributes map[string]string) sqsQueue {
	s.t.Helper()
	client := sdk(s.Address("sqs"), keyID, secret)
	made, err := client.CreateQueue(s.Context, &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})
	s.must(err)
	return sqsQueue{s, client, made.QueueUrl}
}

func (q sqsQueue) send(m sqs.SendMessageInput) *sqs.SendMessageOutput {
	q.t.Helper()
	m.QueueUrl = q.url
	sent, err := q.SendMessage(q.Context, &m)
	q.must(err)
	return sent
}

// expect receives, and checks the bodies.
func (q sqsQueue) expect(want sqs.ReceiveMessageInput, bodies ...string) []types.Message {
	q.t.Helper()
	want.QueueUrl, want.MessageSystemAttributeNames = q.url, []types.MessageSystemAttributeName{"All"}
	got, err := q.ReceiveMessage(q.Context, &want)
	q.must(err)
	var found []string
	for _, m := range got.Messages {
		found = append(found, *m.Body)
	}
	same(q.t, "received", fmt.Sprint(found), fmt.Sprint(bodies))
	return got.Messages
}

func (q sqsQueue) delete(m types.Message) {
	q.t.Helper()
	_, err := q.DeleteMessage(q.Context, &sqs.DeleteMessageInput{QueueUrl: q.url, ReceiptHandle: m.ReceiptHandle})
	q.must(err)
}

func (q sqsQueue) release(m types.Message) error {
	_, err := q.ChangeMessageVisibility(q.Context, &sqs.ChangeMessageVisibilityInput{QueueUrl: q.url, ReceiptHandle: m.ReceiptHandle})
	return err
}

func (q sqsQueue) attributes() map[string]string {
	q.t.Helper()
	got, err := q.GetQueueAttributes(q.Context, &sqs.GetQueueAttributesInput{QueueUrl: q.url, AttributeNames: []types.QueueAttributeName{"All"}})
	q.must(err)
	return got.Attributes
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return fmt.Sprint(err)
}

var ten, waiting = sqs.ReceiveMessageInput{MaxNumberOfMessages: 10}, sqs.ReceiveMessageInput{WaitTimeSeconds: 20}

func TestSQSMessages(t *testing.T) {
	t.Parallel()
	q := alone(t, onlySQS, keysFlag(t)).createQueue("q", map[string]string{"VisibilityTimeout": "600"})
	const body = "<a>&\"é😀\r\n"
	sent := q.send(sqs.SendMessageInput{MessageBody: new(body), MessageAttributes: map[string]types.MessageAttributeValue{
		"Hello": {DataType: new("String"), StringValue: new("There")}, "raw": {DataType: new("Binary.png"), BinaryValue: []byte{0, 255}},
	}})
	first := q.expect(sqs.ReceiveMessageInput{MessageAttributeNames: []string{"Hel.*"}}, body)[0]
	same(t, "the id", *first.MessageId, *sent.MessageId)
	same(t, "the digest", *first.MD5OfMessageAttributes, "a311262e065454b75da111d535b8dacd")
	same(t, "in flight", q.attributes()["ApproximateNumberOfMessagesNotVisible"], "1")
	q.expect(ten)

	q.must(q.release(first))
	q.must(q.release(first)) // though its lease has ended
	second := q.expect(sqs.ReceiveMessageInput{MessageAttributeNames: []string{"All"}, VisibilityTimeout: 1}, body)[0]
	same(t, "the digest of all", *second.MD5OfMessageAttributes, *sent.MD5OfMessageAttributes)
	same(t, "binary", string(second.MessageAttributes["raw"].BinaryValue), "\x00\xff")
	third := q.expect(waiting, body)[0]
	same(t, "receives", third.Attributes["ApproximateReceiveCount"], "3")
	q.must(q.release(first)) // though it has been received since
	q.expect(ten, body)
	q.delete(third)
	q.delete(third)

	q.send(sqs.SendMessageInput{MessageBody: new("much later"), DelaySeconds: 900})
	q.send(sqs.SendMessageInput{MessageBody: new("later"), DelaySeconds: 1})
	q.expect(waiting, "later")
	same(t, "delayed", q.attributes()["ApproximateNumberOfMessagesDelayed"], "1")
	largest := strings.Repeat("\n", 1<<20)
	q.send(sqs.SendMessageInput{MessageBody: &largest})
	q.expect(ten, largest)
}

func TestSQSBatches(t *testing.T) {
	t.Parallel()
	q := alone(t, onlySQS).createQueue("q", nil)
	sent, err := q.SendMessageBatch(q.Context, &sqs.SendMessageBatchInput{QueueUrl: q.url, Entries: []types.SendMessageBatchRequestEntry{
		{Id: new("a"), MessageBody: new("1")}, {Id: new("bad"), MessageBody: new("\x01")}, {Id: new("c"), MessageBody: new("3")},
	}})
	q.must(err)
	same(t, "the failure", *sent.Failed[0].Id+" "+*sent.Failed[0].Code, "bad InvalidMessageContents")
	got := q.expect(ten, "1", "3")
	same(t, "the id", *got[1].MessageId, *sent.Successful[1].MessageId)
	deleted, err := q.DeleteMessageBatch(q.Context, &sqs.DeleteMessageBatchInput{QueueUrl: q.url, Entries: []types.DeleteMessageBatchRequestEntry{
		{Id: new("bad"), ReceiptHandle: new("x")}, {Id: new("a"), ReceiptHandle: got[0].ReceiptHandle},
	}})
	q.must(err)
	same(t, "deleted", *deleted.Successful[0].Id+" "+*deleted.Failed[0].Code, "a ReceiptHandleIsInvalid")
	changed, err := q.ChangeMessageVisibilityBatch(q.Context, &sqs.ChangeMessageVisibilityBatchInput{QueueUrl: q.url, Entries: []types.ChangeMessageVisibilityBatchRequestEntry{
		{Id: new("gone"), ReceiptHandle: got[0].ReceiptHandle, VisibilityTimeout: 1}, {Id: new("c"), ReceiptHandle: got[1].ReceiptHandle, VisibilityTimeout: 1},
	}})
	q.must(err)
	same(t, "changed", *changed.Successful[0].Id+" "+*changed.Failed[0].Id, "c gone")
	q.expect(waiting, "3")
}

func TestSQSFIFO(t *testing.T) {
	t.Parallel()
	q := alone(t, onlySQS).createQueue("q.fifo", map[string]string{"FifoQueue": "true", "ContentBasedDeduplication": "true"})
	send := func(body string) string {
		sent := q.send(sqs.SendMessageInput{MessageBody: &body, MessageGroupId: new(body[:1])})
		return *sent.MessageId + *sent.SequenceNumber
	}
	original := send("a1")
	send("a2")
	send("b1")
	q.Nodes[0].Kill()
	q.Restart(q.Nodes[0])
	q.Client = sdk(q.Address("sqs"), keyID, secret)
	same(t, "a repeat", send("a1"), original)
	attempt := sqs.ReceiveMessageInput{ReceiveRequestAttemptId: new("once")}
	first := q.expect(attempt, "a1")[0]
	same(t, "a repeated attempt", *q.expect(attempt, "a1")[0].ReceiptHandle, *first.ReceiptHandle)
	q.expect(ten, "b1")
	q.must(q.release(first))
	again := q.expect(sqs.ReceiveMessageInput{}, "a1")[0]
	_, err := q.DeleteMessage(q.Context, &sqs.DeleteMessageInput{QueueUrl: q.url, ReceiptHandle: first.ReceiptHandle})
	same(t, "a receipt that has expired", codeOf(err), "InvalidParameterValue")
	q.expect(ten)
	q.delete(again)
	same(t, "the group", q.expect(ten, "a2")[0].Attributes["MessageGroupId"], "a")

	for _, body := range []string{"c1", "d1", "c2", "d2"} {
		send(body)
	}
	q.expect(sqs.ReceiveMessageInput{MaxNumberOfMessages: 2}, "c1", "c2")
	both := q.expect(ten, "d1", "d2")

	// A group is served from its front, up to the first message that is in flight.
	send("d3")
	q.must(q.release(both[0]))
	same(t, "a lease that has ended", codeOf(q.release(both[0])), "AWS.SimpleQueueService.MessageNotInflight")
	q.expect(ten, "d1")

	_, err = q.PurgeQueue(q.Context, &sqs.PurgeQueueInput{QueueUrl: q.url})
	q.must(err)
	send("a1")
	q.expect(ten, "a1")
}

func TestSQSQueryRequests(t *testing.T) {
	t.Parallel()
	s := alone(t, onlySQS)
	q := s.createQueue("q", nil)
	const atQueue = "/000000000000/q"
	const trace = "Root=1-3152b799-8954dae64eda91bc9a23a7e8"
	s.request("sqs", "POST", atQueue, "Action=SendMessage&MessageBody=a&MessageAttribute.1.Name=Größe&MessageAttribute.1.Value.DataType=String&MessageAttribute.1.Value.StringValue=x",
		"X-Amzn-Trace-Id", trace)
	got := q.expect(sqs.ReceiveMessageInput{MessageAttributeNames: []string{"All"}}, "a")[0]
	same(t, "the trace", got.Attributes["AWSTraceHeader"], trace)
	same(t, "the attribute", *got.MessageAttributes["Größe"].StringValue, "x")

	s.request("sqs", "POST", atQueue, "Action=SendMessage&MessageBody=b")
	for form, want := range map[string]string{
		"GetQueueAttributes&AttributeName.1=DelaySeconds": `{"GetQueueAttributesResponse":{"GetQueueAttributesResult":{"Attributes":[{"Name":"DelaySeconds","Value":"0"}]},"ResponseMetadata":{"RequestId":"`,
		"ReceiveMessage":                     `"ReceiveMessageResult":{"messages":[{"MessageId":"`,
		"TagQueue&Tag.1.Key=k&Tag.1.Value=v": `{"TagQueueResponse":{"ResponseMetadata":{"RequestId":"`,
		"ListQueues":                         `{"Error":{"Code":"InvalidAction","Message":"`,
		"CreateQueue&QueueName=x":            `"Code":"InvalidAction"`,
	} {
		_, text := s.request("sqs", "POST", atQueue, "Action="+form, "Accept", "application/json")
		if !json.Valid([]byte(text)) || !strings.Contains(text, want) {
			t.Errorf("%s: got %s", form, text)
		}
	}
	_, text := s.request("sqs", "POST", "/", `{"QueueUrl": "q", "Entries": [{"Id": "a", "MessageBody": "a"}]}`, "X-Amz-Target", "AmazonSQS.SendMessageBatch")
	if !strings.Contains(text, `"Successful"`) || strings.Contains(text, `"Failed"`) {
		t.Errorf("a batch with no failure is answered with %s", text)
	}
}

func TestSQSDeadLettersAndRedrive(t *testing.T) {
	t.Parallel()
	s := alone(t, onlySQS)
	dead := s.createQueue("dead", nil)
	arn := dead.attributes()["QueueArn"]
	same(t, "the ARN", arn, "arn:aws:sqs:eu-west-1:000000000000:dead")
	q := s.createQueue("q", map[string]string{"RedrivePolicy": `{"maxReceiveCount": "2", "deadLetterTargetArn": "` + arn + `"}`})
	same(t, "the policy", q.attributes()["RedrivePolicy"], `{"deadLetterTargetArn":"`+arn+`","maxReceiveCount":2}`)
	sources, err := q.ListDeadLetterSourceQueues(s.Context, &sqs.ListDeadLetterSourceQueuesInput{QueueUrl: dead.url})
	s.must(err)
	same(t, "the sources", fmt.Sprint(sources.QueueUrls), "["+*q.url+"]")

	sent := q.send(sqs.SendMessageInput{MessageBody: new("poison")})
	for range 2 {
		s.must(q.release(q.expect(ten, "poison")[0]))
	}
	q.expect(ten)
	buried := dead.expect(ten, "poison")[0]
	same(t, "its id", *buried.MessageId, *sent.MessageId)
	same(t, "its source", buried.Attributes["DeadLetterQueueSourceArn"], q.attributes()["QueueArn"])
	s.must(dead.release(buried))

	status := func() string {
		tasks, err := q.ListMessageMoveTasks(s.Context, &sqs.ListMessageMoveTasksInput{SourceArn: &arn})
		s.must(err)
		return fmt.Sprint(*tasks.Results[0].Status, tasks.Results[0].ApproximateNumberOfMessagesMoved)
	}
	_, err = q.StartMessageMoveTask(s.Context, &sqs.StartMessageMoveTaskInput{SourceArn: &arn})
	s.must(err)
	same(t, "receives", q.expect(waiting, "poison")[0].Attributes["ApproximateReceiveCount"], "1")
	s.until("the task's end", func() bool { return status() == "COMPLETED1" })
	dead.expect(ten)

	for range 100 {
		dead.send(sqs.SendMessageInput{MessageBody: new("stray")})
	}
	_, err = q.StartMessageMoveTask(s.Context, &sqs.StartMessageMoveTaskInput{SourceArn: &arn})
	s.must(err)
	s.until("a task that has nowhere to put them", func() bool { return status() == "FAILED0" })
	task, err := q.StartMessageMoveTask(s.Context, &sqs.StartMessageMoveTaskInput{SourceArn: &arn, DestinationArn: new(q.attributes()["QueueArn"]), MaxNumberOfMessagesPerSecond: new(int32(1))})
	s.must(err)
	ended, err := q.CancelMessageMoveTask(s.Context, &sqs.CancelMessageMoveTaskInput{TaskHandle: task.TaskHandle})
	s.must(err)
	contains(t, status(), "CANCELLED")
	same(t, "those left", dead.attributes()["ApproximateNumberOfMessages"], fmt.Sprint(100-ended.ApproximateNumberOfMessagesMoved))
}

func TestSQSQueues(t *testing.T) {
	t.Parallel()
	s := alone(t, []string{"sqs", "http"})
	q := s.createQueue("a1", map[string]string{"DelaySeconds": "5"})
	s.createQueue("a1", nil)
	s.createQueue("a2", nil)
	s.call("POST", "/v1/queues/b", "\xff")
	binary := s.createQueue("b", nil).expect(ten, "/w==")[0]
	same(t, "a binary body", *binary.MessageAttributes["tandemq.encoding"].StringValue, "base64")

	var urls []string
	for pages := sqs.NewListQueuesPaginator(q, &sqs.ListQueuesInput{QueueNamePrefix: new("a"), MaxResults: new(int32(1))}); pages.HasMorePages(); {
		page, err := pages.NextPage(s.Context)
		s.must(err)
		urls = append(urls, strings.Join(page.QueueUrls, "+"))
	}
	same(t, "the pages", strings.Join(urls, " "), fmt.Sprintf("http://%s/000000000000/a1 http://%[1]s/000000000000/a2", s.Address("sqs")))

	_, err := q.SetQueueAttributes(s.Context, &sqs.SetQueueAttributesInput{QueueUrl: q.url, Attributes: map[string]string{"MessageRetentionPeriod": "60"}})
	s.must(err)
	all := q.attributes()
	same(t, "attributes", fmt.Sprint(all["DelaySeconds"], " ", all["MessageRetentionPeriod"], " ", all["VisibilityTimeout"], " ", all["FifoQueue"]), "5 60 30 ")
	_, err = q.TagQueue(s.Context, &sqs.TagQueueInput{QueueUrl: q.url, Tags: map[string]string{"x": "1", "y": "", "z": "3"}})
	s.must(err)
	_, err = q.UntagQueue(s.Context, &sqs.UntagQueueInput{QueueUrl: q.url, TagKeys: []string{"z"}})
	s.must(err)
	tags, err := q.ListQueueTags(s.Context, &sqs.ListQueueTagsInput{QueueUrl: q.url})
	s.must(err)
	same(t, "tags", fmt.Sprint(tags.Tags), "map[x:1 y:]")

	q.send(sqs.SendMessageInput{MessageBody: new("a")})
	_, err = q.PurgeQueue(s.Context, &sqs.PurgeQueueInput{QueueUrl: q.url})
	s.must(err)
	same(t, "after a purge", q.attributes()["ApproximateNumberOfMessagesDelayed"], "0")
	_, err = q.DeleteQueue(s.Context, &sqs.DeleteQueueInput{QueueUrl: q.url})
	s.must(err)
	_, err = q.GetQueueUrl(s.Context, &sqs.GetQueueUrlInput{QueueName: new("a1")})
	if _, typed := errors.AsType[*types.QueueDoesNotExist](err); !typed {
		t.Errorf("a deleted queue gave %v", err)
	}
}

func TestSQSErrorsStoreNothing(t *testing.T) {
	t.Parallel()
	s := alone(t, onlySQS)
	q, fifo := s.createQueue("q", nil), s.createQueue("f.fifo", map[string]string{"FifoQueue": "true"})
	const send, attribute = "SendMessage&QueueUrl=q&MessageBody=a", "&MessageAttribute.1.Value.StringValue=x&MessageAttribute.1."
	const batch = "SendMessageBatch&QueueUrl=q&SendMessageBatchRequestEntry.1.Id=a&SendMessageBatchRequestEntry."
	for form, code := range map[string]string{
		"":                             "MissingAction",
		"Sing":                         "InvalidAction",
		"AddPermission&QueueUrl=q":     "UnsupportedOperation",
		"CreateQueue":                  "MissingParameter",
		"CreateQueue&QueueName=../x":   "InvalidParameterValue",
		"CreateQueue&QueueName=x.fifo": "InvalidParameterValue",
		"CreateQueue&QueueName=x&Attribute.1.Name=Colour&Attribute.1.Value=1":             "InvalidAttributeName",
		"CreateQueue&QueueName=x&Attribute.1.Name=DelaySeconds&Attribute.1.Value=901":     "InvalidAttributeValue",
		"CreateQueue&QueueName=x&Attribute.1.Name=RedrivePolicy&Attribute.1.Value={}":     "InvalidParameterValue",
		"CreateQueue&QueueName=q&Attribute.1.Name=DelaySeconds&Attribute.1.Value=1":       "QueueAlreadyExists",
		"SetQueueAttributes&QueueUrl=q&Attribute.1.Name=FifoQueue&Attribute.1.Value=true": "InvalidAttributeName",
		"CreateQueue&QueueName=x&Attribute.1.Name=FifoQueue&Attribute.1.Value=false":      "InvalidAttributeName",
		"CancelMessageMoveTask&TaskHandle=foobared":                                       "InvalidParameterValue",
		"GetQueueAttributes&QueueUrl=q&AttributeName.1=Colour":                            "InvalidAttributeName",
		"SendMessage&QueueUrl=x&MessageBody=a":                                            "NonExistentQueue",
		"GetQueueAttributes&QueueUrl=q&AttributeName.1=FifoQueue":                         "InvalidAttributeName",
		"SendMessageBatch&QueueUrl=f.fifo&SendMessageBatchRequestEntry.1.Id=a":            "InvalidParameterValue",
		"SendMessage&QueueUrl=q":           "MissingParameter",
		send + "%00":                       "InvalidMessageContents",
		send + "%":                         "MalformedQueryString",
		send + strings.Repeat("a", 1<<20):  "InvalidParameterValue",
		send + "&DelaySeconds=soon":        "InvalidParameterValue",
		send + "&MessageDeduplicationId=1": "InvalidParameterValue",
		send + attribute + "Name=AWS.x&MessageAttribute.1.Value.DataType=String": "InvalidParameterValue",
		send + attribute + "Name=n&MessageAttribute.1.Value.DataType=Number":     "InvalidParameterValue",
		"SendMessage&QueueUrl=f.fifo&MessageBody=a":                              "MissingParameter",
		"SendMessage&QueueUrl=f.fifo&MessageBody=a&MessageGroupId=g":             "InvalidParameterValue",
		"SendMessageBatch&QueueUrl=q":                                            "EmptyBatchRequest",
		batch + "2.Id=a":                                                         "BatchEntryIdsNotDistinct",
		batch + "2.Id=a.b":                                                       "InvalidBatchEntryId",
		batch + "1.MessageBody=a" + strings.Repeat("a", 1<<20):                   "BatchRequestTooLong",
		"ReceiveMessage&QueueUrl=q&MaxNumberOfMessages=11":                       "InvalidParameterValue",
		"ReceiveMessage&QueueUrl=q&WaitTimeSeconds=21":                           "InvalidParameterValue",
		"DeleteMessage&QueueUrl=q&ReceiptHandle=x":                               "ReceiptHandleIsInvalid",
	} {
		if status, text := s.request("sqs", "POST", "/", "Action="+form); status/100 != 4 || !strings.Contains(text, code+"</Code>") {
			t.Errorf("%.100s: got %d %.400s, want %s", form, status, text, code)
		}
	}
	_, text := s.request("sqs", "GET", "/?Action="+send, "", "Sec-Fetch-Site", "cross-site")
	contains(t, text, "AccessDenied")
	_, text = s.request("sqs", "POST", "/", `{"QueueUrl": "q", "MessageBody": "a"`, "X-Amz-Target", "AmazonSQS.SendMessage")
	contains(t, text, "SerializationException")
	contains(t, s.exchange("sqs", "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nAction="+send), "RequestTimeout")
	contains(t, s.exchange("sqs", "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 8000000\r\n\r\n"), "RequestEntityTooLarge")
	q.expect(ten)
	fifo.expect(ten)
	_, text = s.request("sqs", "GET", "/?Action=ListQueues", "")
	same(t, "queues", strings.Count(text, "<QueueUrl>"), 2)
}

// Each text is as LocalStack's suite recorded it on AWS.
func TestSQSRefusesInAmazonsWords(t *testing.T) {
	t.Parallel()
	s := alone(t, onlySQS)
	s.createQueue("q", map[string]string{"MaximumMessageSize": "1024"})
	const set, entry = "SetQueueAttributes&QueueUrl=q&Attribute.1.Name=", "&SendMessageBatchRequestEntry.1."
	long := strings.Repeat("a", 1025)
	for _, c := range []struct{ form, want string }{
		{"PurgeQueue&QueueUrl=x", "The specified queue does not exist for this wsdl version."},
		{set + "DeduplicationScope&Attribute.1.Value=queue", "You can specify the DeduplicationScope only when FifoQueue is set to true."},
		{set + "KmsMasterKeyId&Attribute.1.Value=k&Attribute.2.Name=SqsManagedSseEnabled&Attribute.2.Value=true", "You can use one type of server-side encryption"},
		{set + `RedrivePolicy&Attribute.1.Value={"deadLetterTargetArn":"x","maxReceiveCount":1}`, "Reason: Invalid value for deadLetterTargetArn."},
		{"SendMessage&QueueUrl=q&MessageBody=" + long, "parameters are invalid. Reason: Message must be shorter than 1024 bytes."},
		{"SendMessageBatch&QueueUrl=q" + entry + "Id=a" + entry + "MessageBody=" + long, "parameters cannot be validated. Reason: Message must be shorter than 1024 bytes."},
	} {
		_, text := s.request("sqs", "POST", "/", "Action="+c.form)
		contains(t, text, c.want)
	}
}

func TestSQSShowsAKeysReusePeriodOnlyWithAKey(t *testing.T) {
	t.Parallel()
	const period = "KmsDataKeyReusePeriodSeconds"
	s := alone(t, onlySQS)
	q := s.createQueue("q", map[string]string{"KmsMasterKeyId": "k", period: "6000"})
	same(t, "with a key", q.attributes()[period], "6000")
	_, err := q.SetQueueAttributes(s.Context, &sqs.SetQueueAttributesInput{QueueUrl: q.url, Attributes: map[string]string{"KmsMasterKeyId": "", period: "300"}})
	s.must(err)
	same(t, "with none", q.attributes()[period], "")
}

func TestSQSSignatures(t *testing.T) {
	t.Parallel()
	s := alone(t, onlySQS, keysFlag(t))
	q := s.createQueue("q", nil)
	for code, key := range map[string][2]string{"InvalidClientTokenId": {"stranger", secret}, "SignatureDoesNotMatch": {keyID, "wrong"}, "AccessDenied": {"viewer", secret}} {
		_, err := sdk(s.Address("sqs"), key[0], key[1]).SendMessage(s.Context, &sqs.SendMessageInput{QueueUrl: q.url, MessageBody: new("a")})
		same(t, key[0], codeOf(err), code)
	}
	_, text := s.request("sqs", "POST", "/", "Action=SendMessage&QueueUrl=q&MessageBody=a")
	contains(t, text, "MissingAuthenticationToken")
	q.expect(ten)
}
