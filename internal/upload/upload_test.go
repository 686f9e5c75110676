package upload

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

type noDeadline struct{}

func (noDeadline) SetReadDeadline(time.Time) error { return nil }

func expectAllMemoryFree(t *testing.T) {
	t.Helper()
	for _, p := range pools {
		if !p.free.TryAcquire(int64(p.bytes)) {
			t.Fatalf("some of the pool for bodies of up to %d bytes is still taken", p.largest)
		}
		p.free.Release(int64(p.bytes))
	}
}

func TestBodiesAroundEachBoundaryComeWholeOrAreRefused(t *testing.T) {
	content := make([]byte, maxReusedBytes+2)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	for _, boundary := range []int{1, SmallBytes, 256 << 10, 2 << 20, maxReusedBytes} {
		for length := boundary - 1; length <= boundary+1; length++ {
			for _, c := range []struct {
				size, limit int
				want        error
			}{
				{length, length, nil},
				{length + 1, length + 1, ErrCutShort},
				{length + 1, length, ErrTooLarge},
				{UnknownSize, length, nil},
				{UnknownSize, length + 1, nil},
				{UnknownSize, length - 1, ErrTooLarge},
			} {
				if c.limit < 0 {
					continue
				}
				b, err := Read(t.Context(), noDeadline{}, iotest.HalfReader(bytes.NewReader(content[:length])), c.size, c.limit)
				if !errors.Is(err, c.want) || err == nil && !bytes.Equal(b.Bytes, content[:length]) {
					t.Fatalf("%d bytes, %+v: got the error %v, or other bytes", length, c, err)
				}
				b.Release()
				expectAllMemoryFree(t)
			}
		}
	}
}

type outcome struct {
	err  error
	took time.Duration
}

// send announces a body, and sends so much of it with a pause before each piece.
func send(t *testing.T, size, sent int, pause time.Duration) <-chan outcome {
	server, client := net.Pipe()
	go func() {
		piece := make([]byte, SmallBytes)
		for left := sent; left > 0; left -= len(piece) {
			time.Sleep(pause)
			if _, err := client.Write(piece[:min(left, len(piece))]); err != nil {
				return
			}
		}
	}()
	result := make(chan outcome, 1)
	go func() {
		defer server.Close()
		start := time.Now()
		b, err := Read(t.Context(), server, server, size, size)
		b.Release()
		result <- outcome{err, time.Since(start)}
	}()
	synctest.Wait()
	return result
}

func TestStalledBodiesMakeWayAndDelayNoOtherSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 2 << 20 // 16 fill their pool
		steady := send(t, size, size, 100*time.Millisecond)
		var stalled []<-chan outcome
		for range 40 {
			stalled = append(stalled, send(t, size, size/2, 0))
		}
		for _, other := range []int{100, 100 << 10, 4 << 20} {
			if got := <-send(t, other, other, 0); got != (outcome{}) {
				t.Errorf("a prompt body of %d bytes: %+v", other, got)
			}
		}
		if got := <-send(t, size, size, 0); got.err != nil || got.took > 3*time.Second {
			t.Errorf("a prompt body of the same size: %+v", got)
		}
		if got := <-steady; got.err != nil {
			t.Errorf("a body that kept coming: %+v", got)
		}
		for i, result := range stalled {
			if got := <-result; !errors.Is(got.err, ErrTooSlow) || got.took > pieceTimeout+MaxWait {
				t.Errorf("stalled body %d: %+v", i, got)
			}
		}
		expectAllMemoryFree(t)
	})
}

func TestABodyGivesUpWaitingForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 2 << 20
		var steady []<-chan outcome
		for range 16 {
			steady = append(steady, send(t, size, size, 100*time.Millisecond))
		}
		if got := <-send(t, size, size, 0); !errors.Is(got.err, ErrBusy) || got.took != MaxWait {
			t.Errorf("got %+v", got)
		}
		for _, result := range steady {
			if got := <-result; got.err != nil {
				t.Error(got.err)
			}
		}
	})
}
