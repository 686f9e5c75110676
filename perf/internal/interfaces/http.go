package interfaces

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strconv"

	"github.com/tandem-platform/tandem/perf/internal/peer"
)

const (
	connections = 64
	batchLines  = 8192
)

func (b *bench) path() string { return "/channels/" + b.app.in.Name + "/" + b.app.messageName }

func (b *bench) jsonCalls(ctx context.Context) (float64, error) {
	head := "POST " + b.path() + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
	return b.requestAtOnce(ctx, b.http, func(request []byte) []byte {
		body := b.app.appendJSON(request[cap(request)/2:cap(request)/2], b.take(1))
		request = strconv.AppendInt(append(request, head...), int64(len(body)), 10)
		return append(append(request, "\r\n\r\n"...), body...)
	})
}

func (b *bench) devices(ctx context.Context) (float64, error) {
	program, err := b.Program(ctx, b.app.pkg)
	if err != nil {
		return 0, err
	}
	address := b.group.Address()
	b.app.reportsTimings = true
	_, err = b.group.Start("gateway", nil, program, "gateway", "--log-level=warn", "--devices", address, "--processor", b.pair.Addresses())
	if err != nil {
		return 0, err
	}
	return b.report(ctx, address)
}

func (b *bench) bareDevices(ctx context.Context) (float64, error) {
	return b.report(ctx, b.http)
}

// report sends fixes as OsmAnd does.
func (b *bench) report(ctx context.Context, address string) (float64, error) {
	return b.requestAtOnce(ctx, address, func(request []byte) []byte {
		request = b.app.appendFix(request, b.take(1), &[...]string{"GET /?id=", "&timestamp=", "&lat=", "&lon="})
		return append(request, " HTTP/1.1\r\nHost: localhost\r\n\r\n"...)
	})
}

// requestAtOnce writes requests by hand. Go's own client takes longer than a bare server, and would hide the difference.
func (b *bench) requestAtOnce(ctx context.Context, address string, appendRequest func([]byte) []byte) (float64, error) {
	steps := make([]step, connections)
	for i := range steps {
		conn, err := peer.Dial(ctx, address)
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		answers, buffer := bufio.NewReader(conn), make([]byte, 0, 1024)
		steps[i] = func() (int, error) {
			if _, err := conn.Write(appendRequest(buffer)); err != nil {
				return 0, err
			}
			return 1, readAnswer(answers)
		}
	}
	return b.repeat(steps...)
}

// readAnswer reads a response, which must be a success.
func readAnswer(answers *bufio.Reader) error {
	line, err := answers.ReadSlice('\n')
	if err == nil && !bytes.HasPrefix(line, []byte("HTTP/1.1 20")) {
		return fmt.Errorf("%w: %q", errRefused, line)
	}
	length, chunked := 0, false
	for err == nil && len(line) > len("\r\n") {
		if digits, found := bytes.CutPrefix(line, []byte("Content-Length: ")); found {
			length, _ = strconv.Atoi(string(bytes.TrimSpace(digits))) // a wrong one makes the next answer fail
		}
		chunked = chunked || bytes.HasPrefix(line, []byte("Transfer-Encoding: "))
		line, err = answers.ReadSlice('\n')
	}
	if err == nil && chunked {
		_, err = io.Copy(io.Discard, httputil.NewChunkedReader(answers))
		length = len("\r\n")
	}
	if err == nil {
		_, err = answers.Discard(length)
	}
	return err
}

func (b *bench) appendLines(text []byte, first uint64, count int) []byte {
	for i := range uint64(count) {
		text = append(b.app.appendJSON(text, first+i), '\n')
	}
	return text
}

// batches sends one batch at a time.
func (b *bench) batches(ctx context.Context) (float64, error) {
	defer http.DefaultClient.CloseIdleConnections()
	if _, err := peer.Dial(ctx, b.http); err != nil { // which waits for the port
		return 0, err
	}
	var answers bytes.Buffer
	return b.repeat(func() (int, error) {
		body := b.appendLines(make([]byte, 0, 128*batchLines), b.take(batchLines), batchLines)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+b.http+b.path(), bytes.NewReader(body))
		if err != nil {
			return 0, err
		}
		request.Header.Set("Content-Type", jsonLines)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		answers.Reset()
		_, err = answers.ReadFrom(response.Body)
		if err == nil && bytes.Count(answers.Bytes(), []byte(`"status":20`)) != batchLines {
			err = fmt.Errorf("%w: %.200s", errRefused, answers.Bytes())
		}
		return batchLines, err
	})
}
