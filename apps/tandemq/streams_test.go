package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tandem-platform/tandem/internal/framing"
	"github.com/tandem-platform/tandem/internal/launch/launchtest"
	"github.com/tandem-platform/tandem/transport/stream"
)

var onlyHTTP = []string{"http"}

func (s *rig) streams() *stream.Client {
	var addresses []string
	for _, n := range s.Nodes {
		addresses = append(addresses, n.Ports["http"])
	}
	client, err := stream.New(strings.Join(addresses, ","), stream.Options{})
	s.must(err)
	s.t.Cleanup(client.Close)
	return client
}

func TestCurl(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	s := alone(t, onlyHTTP)
	curl := func(path string, args ...string) string {
		return run(t, nil, "curl", append(args, "-sS", "--fail-with-body", "--noproxy", "*", "http://"+s.Address("http")+"/v1/queues/log"+path)...)
	}
	largest := filepath.Join(t.TempDir(), "largest")
	s.must(os.WriteFile(largest, []byte(strings.Repeat("\xff\x00", 1<<19)), 0o600))

	contains(t, curl("", "-d", "a"), `"first":1,"stored":1`)
	contains(t, curl("?lines", "--data-binary", "\uFEFFb\r\n\r\nc\nd"), `"first":2,"stored":3`)
	contains(t, curl("", "--data-binary", "{\"e\": 1}\n", "-H", "Content-Type: application/x-ndjson"), `"first":5,"stored":1`)
	same(t, "all", curl("?format=lines"), "a\nb\nc\nd\n{\"e\": 1}\n")
	same(t, "a range", curl("?format=lines&from=3&limit=1"), "c\n")
	same(t, "the last", curl("?format=lines&last=2"), "d\n{\"e\": 1}\n")
	same(t, "past the end", curl("?from=6"), "")
	contains(t, curl("?from=5"), `{"sequence":5,"time":"20`, `"type":"application/json","text":"{\"e\": 1}"}`)

	curl("", "--data-binary", "@"+largest, "-H", "Content-Type: image/x-test", "-H", "Transfer-Encoding: chunked")
	contains(t, curl("/messages/6", "-i"), "Content-Type: image/x-test", "sandbox", "\r\n\r\n"+strings.Repeat("\xff\x00", 1<<19))
	contains(t, curl("?from=6"), `"base64":"/wD/AP8A`)

	var fifth struct{ Time string }
	s.must(json.Unmarshal([]byte(curl("?from=5&limit=1")), &fifth))
	contains(t, curl("?limit=1&since="+fifth.Time), `"sequence":5`)
	contains(t, curl("?limit=1&since=1h"), `"sequence":1`)
}

func TestAProducerMayRepeatABatch(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyHTTP)
	const path = "/v1/queues/q?lines&producer=p&sequence="
	contains(t, s.call("POST", path+"1", "a\nb"), `"stored":2,"repeats":0`)
	s.Nodes[0].Kill()
	s.Restart(s.Nodes[0])
	contains(t, s.call("POST", path+"1", "a\nb"), `"stored":0,"repeats":2`)
	contains(t, s.call("POST", path+"2", "b\nc"), `"first":3,"stored":1,"repeats":1`)
	status, _ := s.request("http", "POST", path+"5", "e")
	same(t, "a gap", status, http.StatusConflict)
	contains(t, s.call("GET", "/v1/queues/q/producers/p", ""), `"sequence":3`)
	same(t, "all", s.call("GET", "/v1/queues/q?format=lines", ""), "a\nb\nc\n")
}

func TestOneBatchFillsSeveralQueues(t *testing.T) {
	t.Parallel()
	s := alone(t, []string{"http", "kestrel"})
	converse(t, s.dial("kestrel"), "get b+child\r\n", end)
	const path, body = "/v1/queues/a?producer=p&sequence=", framing.Preamble + "R\x00\x00\x011Q\x00\x00\x01bR\x00\x00\x012Q\x00\x00\x01aR\x00\x00\x013"
	contains(t, s.call("POST", path+"1", body, "Content-Type", framing.MediaType), `"stored":3`)
	contains(t, s.call("POST", path+"1", body, "Content-Type", framing.MediaType), `"repeats":3`)
	status, _ := s.request("http", "POST", path+"2", body, "Content-Type", framing.MediaType)
	same(t, "a repeat in part", status, http.StatusConflict)
	same(t, "the queues", s.lines("a")+s.lines("b")+s.lines("b+child"), "1\n3\n2\n2\n")
}

func TestFollowing(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyHTTP)
	conn := s.dial("http") // before there is a queue
	fmt.Fprint(conn, "GET /v1/queues/q?follow&format=lines HTTP/1.1\r\nHost: localhost\r\n\r\n")
	s.call("POST", "/v1/queues/q", "a")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	s.must(err)
	defer response.Body.Close()
	lines := bufio.NewReader(response.Body)
	for _, want := range []string{"a\n", "b\n"} {
		got, err := lines.ReadString('\n')
		s.must(err)
		if same(t, "a line", got, want); want == "a\n" {
			s.call("POST", "/v1/queues/q", "b")
		}
	}
	same(t, "a wait that runs out", s.call("GET", "/v1/queues/q?last=0&wait=20ms", ""), "")
	s.call("DELETE", "/v1/queues/q", "")
	if _, err := lines.ReadByte(); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a follower of a deleted queue got %v", err)
	}
}

func TestRetentionLeavesAGapThatReadersAreToldOf(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyHTTP)
	s.call("PUT", "/v1/queues/big/settings", `{"keep_bytes": 200000}`)
	for range 10 {
		s.call("POST", "/v1/queues/big", strings.Repeat("x", 70_000))
	}
	s.until("retention by size", func() bool { return strings.Contains(s.call("GET", "/v1/queues/big/info", ""), `"first":9,`) })
	contains(t, s.call("GET", "/v1/queues/big?from=2", ""), `{"gap":{"first":2,"last":8}}`+"\n"+`{"sequence":9,`)
	status, _ := s.request("http", "GET", "/v1/queues/big?from=2&format=lines", "")
	same(t, "lines cannot show a gap", status, http.StatusGone)
	reader := s.streams().Read("big", stream.Range{From: 1})
	defer reader.Close()
	_, err := reader.Next(s.Context)
	same(t, "the client's error", fmt.Sprint(err), "records 1 to 8 are no longer kept")

	s.call("POST", "/v1/queues/old", "a")
	s.call("PUT", "/v1/queues/old/settings", `{"keep_age": "50ms"}`)
	s.until("retention by age", func() bool { return s.call("GET", "/v1/queues/old", "") == "" })
	contains(t, s.call("POST", "/v1/queues/old", "b"), `"first":2`)
}

func TestBadRequestsStoreNothing(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyHTTP)
	over, frames := strings.Repeat("x", 1<<20+1), []string{"Content-Type", framing.MediaType}
	for _, bad := range []struct {
		method, path, body string
		headers            []string
		status             int
		says               string
	}{
		{"POST", "q", "", nil, 400, "no message"},
		{"POST", "q?lines", "a\n" + over, nil, 413, "line 2"},
		{"POST", "q?lines", strings.Repeat("a\n", 4<<20), nil, 413, "8 MiB"},
		{"POST", "q?line", "a", nil, 400, "not a parameter"},
		{"POST", "q?producer=p", "a", nil, 400, "sequence"},
		{"POST", "q?id=other", "a", nil, 412, "deleted"},
		{"POST", "q", "a", []string{"Content-Encoding", "gzip"}, 415, "Content-Encoding"},
		{"POST", "q", "a", []string{"Sec-Fetch-Site", "cross-site"}, 403, "origin"},
		{"POST", "q", "a", frames, 400, "must start"},
		{"POST", "q", framing.Preamble + "R\x00\x00\x01aR\x00\x00\x02a", frames, 400, "byte 17"},
		{"POST", "q", framing.Preamble + "E\x00\x00\x01\xc1R\x00\x00\x01a", frames, 400, "envelope"},
		{"POST", "q", framing.Preamble + "R\x10\x00\x01", frames, 413, "1 MiB"},
		{"POST", "q", framing.Preamble + "R\x00\x00\x01aQ\x00\x00\x02..", frames, 400, "name"},
		{"POST", "%2E%2E", "a", nil, 400, "name"},
		{"POST", "..%2F..%2Fescaped", "a", nil, 400, "name"},
		{"POST", "a%5Cb", "a", nil, 400, "name"},
		{"POST", "a%00", "a", nil, 400, "name"},
		{"POST", strings.Repeat("n", 201), "a", nil, 400, "name"},
		{"PUT", "q/settings", `{"keep": 1}`, nil, 400, "unknown field"},
		{"PUT", "q/settings", `{"keep_age": "-1s"}`, nil, 400, "negative"},
		{"GET", "q", "", nil, 404, "no such queue"},
		{"GET", "q?from=x", "", nil, 400, "whole number"},
		{"GET", "q?from=1&since=1h", "", nil, 400, "only one"},
		{"GET", "q?format=xml", "", nil, 400, "json, lines or binary"},
	} {
		if status, text := s.request("http", bad.method, "/v1/queues/"+bad.path, bad.body, bad.headers...); status != bad.status || !strings.Contains(text, bad.says) {
			t.Errorf("%s %.40s: got %d %s, want %d and %q", bad.method, bad.path, status, text, bad.status, bad.says)
		}
	}
	const head = "POST /v1/queues/q HTTP/1.1\r\nHost: localhost\r\n"
	contains(t, s.exchange("http", head+"Content-Length: 1048577\r\n\r\n"), "413")
	contains(t, s.exchange("http", head+"Content-Length: 10\r\n\r\nhalf"), "400", "cut short")
	contains(t, s.exchange("http", head+"Content-Length: 100000\r\n\r\n"+over[:50_000]), "400", "cut short")
	contains(t, s.exchange("http", head+"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"), "400", "cut short")
	contains(t, s.exchange("http", head+"Transfer-Encoding: chunked\r\n\r\n100001\r\n"+over+"\r\n0\r\n\r\n"), "413")
	same(t, "the queues", s.call("GET", "/v1/queues", ""), `{"queues":[]}`+"\n")
}

func TestANameIsOnlyEverText(t *testing.T) {
	t.Parallel()
	s := alone(t, onlyHTTP)
	const name = `..<img"src=x>&%2F:é`
	path := "/queues/" + url.PathEscape(name)
	s.call("POST", "/v1"+path, "a")
	for _, page := range []string{s.call("GET", "/", ""), s.call("GET", path, "")} {
		if contains(t, page, "..&lt;img&#34;src=x&gt;&amp;%2F:é"); strings.Contains(page, "<img") {
			t.Error("a name has become markup")
		}
	}
	s.must(filepath.WalkDir(filepath.Dir(s.Nodes[0].Dir), func(path string, _ fs.DirEntry, err error) error {
		if strings.Contains(path, "img") {
			t.Errorf("a name is in the path %s", path)
		}
		return err
	}))
	need(t, "promtool")
	check := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	check.Stdin = strings.NewReader(s.call("GET", "/metrics", ""))
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, output)
	}
}

func TestMonitoring(t *testing.T) {
	t.Parallel()
	s := alone(t, []string{"http", "kestrel"})
	before := time.Now()
	s.call("POST", "/v1/queues/q?lines", "a\nbb\nc")
	s.call("GET", "/v1/queues/q?from=2&limit=1", "")
	converse(t, s.dial("kestrel"), "get q/open\r\n", "VALUE q 0 1\r\na\r\nEND\r\n")
	contains(t, s.call("GET", "/v1/queues/q/info", ""), `"waiting":2,"in_flight":1,`, `"downloads":2,`)
	contains(t, s.call("GET", "/metrics", ""), `tandemq_queue_waiting_messages{queue="q"} 2`, `tandemq_queue_in_flight_messages{queue="q"} 1`, "tandemq_wait_seconds_count 2")
	s.until("the oldest to age", func() bool { return !strings.Contains(s.call("GET", "/v1/queues", ""), `"oldest_seconds":0,`) })

	var times struct {
		Messages []struct {
			Uploaded  time.Time
			Downloads []struct {
				At time.Time
				By string
			}
		}
	}
	s.must(json.Unmarshal([]byte(s.call("GET", "/v1/queues/q/times", "")), &times))
	var got []string
	for _, m := range times.Messages {
		by := "nobody"
		for _, d := range m.Downloads {
			if by = strings.Fields(d.By)[0]; m.Uploaded.Before(before.Add(-time.Second)) || d.At.Before(m.Uploaded) {
				t.Errorf("uploaded at %v, and downloaded at %v", m.Uploaded, d.At)
			}
		}
		got = append(got, by)
	}
	same(t, "downloads", fmt.Sprint(got), "[kestrel http nobody]")
	contains(t, s.call("GET", "/queues/q", ""), "later, by kestrel")
}

func TestAFullDiskRefusesMessagesAndGoesOnServing(t *testing.T) {
	t.Parallel()
	s, dir := newRig(t), t.TempDir()
	onSmallDisk := []string{"unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=400m small "$0" && exec "$@"`, dir}
	launchtest.Need(t, exec.CommandContext(t.Context(), onSmallDisk[0], append(onSmallDisk[1:], "true")...).Run())
	n, command := s.newNode(onlyHTTP, nil)
	var err error
	n.Node, err = s.Group.StartAlone(s.Context, "q", dir, append(onSmallDisk, command...)...)
	s.must(err)
	var status int
	write := func() bool {
		status, _ = s.request("http", "POST", "/v1/queues/q", strings.Repeat("x", 1<<20))
		return status == http.StatusOK
	}
	for write() {
		time.Sleep(time.Millisecond) // memory is faster than any disk
	}
	same(t, "the refusal", status, http.StatusInsufficientStorage)
	same(t, "a message's size", len(s.call("GET", "/v1/queues/q/messages/1", "")), 1<<20)
	s.call("DELETE", "/v1/queues/q/messages", "")
	s.until("room", write)
}
