package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/launch/launchtest"
)

func TestStalledAndIdleClientsKeepNobodyOutOfAnyPort(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	s := newRig(t)
	n, command := s.newNode([]string{"http", "sqs", "kestrel"}, nil)
	command = slices.Concat(launchtest.UnderMemoryCap(t, 448), launchtest.UnderLimit(t, "--nofile=1024"), command)
	var err error
	n.Node, err = s.Group.StartAlone(s.Context, "q", t.TempDir(), command...)
	s.must(err)
	s.awaitPorts(n)
	s.call("POST", "/v1/queues/q", "first")

	post := fmt.Sprintf(" HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", size)
	launchtest.HalfSend(t, s.Address("kestrel"), 1100)
	for protocol, start := range map[string]string{"http": "POST /v1/queues/q" + post, "sqs": "POST /" + post, "kestrel": fmt.Sprintf("set q 0 0 %d\r\n", size)} {
		launchtest.HalfSend(t, s.Address(protocol), 50, []byte(start), make([]byte, size-1))
	}

	start := time.Now()
	item := strings.Repeat("x", 100<<10)
	s.call("POST", "/v1/queues/q", item)
	status, _ := s.request("sqs", "POST", "/?Action=ListQueues", "")
	same(t, "the status from SQS", status, http.StatusOK)
	conn, err := new(net.Dialer).DialContext(s.Context, "tcp", s.Address("kestrel"))
	s.must(err)
	defer conn.Close()
	s.must(conn.SetDeadline(start.Add(5 * time.Second)))
	_, err = io.WriteString(conn, fmt.Sprintf("set q 0 0 %d\r\n%s\r\n", len(item), item))
	s.must(err)
	reply, err := bufio.NewReader(conn).ReadString('\n')
	s.must(err)
	same(t, "the reply from Kestrel", reply, "STORED\r\n")
}
