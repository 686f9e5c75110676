package sqs

import (
	"net/url"
	"strings"

	"github.com/tandem-platform/tandem/apps/tandemq/internal/queue"
	"github.com/tandem-platform/tandem/apps/tandemq/internal/sqs/wire"
)

// There is one account, and every region has the same queues.
const (
	account     = "000000000000"
	usualRegion = "us-east-1"

	maxNameLength = 80
	fifoSuffix    = ".fifo"
)

// isPlain reports whether text has from 1 to so many letters, digits, hyphens, underscores and others.
func isPlain(text string, limit int, others string) bool {
	for _, c := range []byte(text) {
		if isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'; !isLetter && (c < '0' || c > '9') && c != '-' && c != '_' && strings.IndexByte(others, c) < 0 {
			return false
		}
	}
	return text != "" && len(text) <= limit
}

func checkName(name string, fifo bool) error {
	switch stem, hasSuffix := strings.CutSuffix(name, fifoSuffix); {
	case fifo && (!hasSuffix || !isPlain(stem, maxNameLength-len(fifoSuffix), "")):
		return wire.InvalidParameterValue.Errorf("The name of a FIFO queue can only include alphanumeric characters, hyphens, or underscores, must end with .fifo suffix and be 1 to 80 in length.")
	case !fifo && !isPlain(name, maxNameLength, ""):
		return wire.InvalidParameterValue.Errorf("Can only include alphanumeric characters, hyphens, or underscores. 1 to 80 in length")
	}
	return nil
}

// urlOf names a queue at the address by which the client has reached this server.
func (c *call) urlOf(name string) string {
	scheme := "http://"
	if c.http.TLS != nil {
		scheme = "https://"
	}
	return scheme + c.http.Host + "/" + account + "/" + url.PathEscape(name)
}

// queue returns the one in the request's QueueUrl or, as older clients have it, in its path.
func (c *call) queue() (*queue.Queue, error) {
	address := c.QueueURL
	if address == "" {
		address = c.http.URL.EscapedPath()
	}
	if address = strings.TrimRight(address, "/"); address == "" {
		return nil, missing("QueueUrl")
	}
	name, err := url.PathUnescape(address[strings.LastIndexByte(address, '/')+1:])
	if err != nil {
		return nil, queue.ErrNoQueue
	}
	return c.Store.Get(name)
}

func (c *call) arnOf(name string) string {
	region := c.claim.Region()
	if !isPlain(region, maxNameLength, "") {
		region = usualRegion
	}
	return "arn:aws:sqs:" + region + ":" + account + ":" + name
}

// nameIn returns the queue's name in an ARN, or "" if it is not a queue's.
func nameIn(arn string) string {
	if parts := strings.SplitN(arn, ":", 6); len(parts) == 6 && parts[0] == "arn" && parts[2] == "sqs" {
		return parts[5]
	}
	return ""
}
