package mqtt

import (
	"bufio"
	"bytes"
	"testing"
)

func TestMatches(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"a/b", "a/b"}: true, {"a/+", "a/b"}: true, {"a/+", "a/"}: true, {"a/#", "a"}: true, {"#", "a/b"}: true, {"+/+", "/b"}: true,
		{"$share/g/a/+", "a/b"}: true, {"$queue/a", "a"}: true, {"a.b/+", "a/b/c"}: true, {"$SYS/#", "$SYS/a"}: true,
		{"a/b", "a"}: false, {"a", "a/b"}: false, {"a/+", "a"}: false, {"a/+", "a/b/c"}: false, {"a/#", "ab"}: false, {"#", "$SYS/a"}: false,
	} {
		if matches(pair[0], pair[1]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}

func TestLimitsAreReadAmongOtherProperties(t *testing.T) {
	properties := "\x26\x00\x01k\x00\x02vv" + "\x21\x00\x14" + "\x1f\x00\x02hi" + "\x27\x00\x00\x01\x00" + "\x13\x00\x05" + "\x24\x00"
	got, err := parseLimits(append([]byte{byte(len(properties))}, properties...))
	if err != nil || got != (limits{unconfirmed: 20, packetBytes: 256, keepAliveSeconds: 5, onlyQoS0: true}) {
		t.Errorf("got %+v, error %v", got, err)
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add([]byte("\xd0\x00\x20\x09\x00\x00\x06\x22\x00\x0a\x21\x00\x14"))
	f.Add([]byte("\x20\x06\x00\x00\x03\x26\xff\xff"))
	f.Add([]byte("HTTP/1.1 400 Bad Request"))
	f.Fuzz(func(t *testing.T, answer []byte) {
		kind, body, err := readAnswer(bufio.NewReaderSize(bytes.NewReader(answer), maxAnswerBytes))
		if err != nil || len(body) < 2 {
			return
		}
		l, _ := parseLimits(body[2:])
		if kind == pongPacket || !bytes.Contains(answer, body) || l.packetBytes < 0 {
			t.Errorf("read %#x %q, with %+v", kind, body, l)
		}
	})
}
