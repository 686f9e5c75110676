package cli

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
)

func TestOneReadTakesAllThatHasComeUpToTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text := strings.Repeat("0123456789abcdef", 3*readAheadBytes/16)
		r := Interruptible(t.Context(), strings.NewReader(text))
		synctest.Wait()
		first := make([]byte, len(text))
		n, _ := r.Read(first)
		rest, err := io.ReadAll(r)
		if n != readAheadBytes || string(first[:n])+string(rest) != text || err != nil {
			t.Errorf("it read %d bytes and then %d, with error %v", n, len(rest), err)
		}
	})
}

func TestAnErrorFollowsWhatCameBeforeIt(t *testing.T) {
	failure := errors.New("failed")
	got, err := io.ReadAll(Interruptible(t.Context(), io.MultiReader(strings.NewReader("abc"), iotest.ErrReader(failure))))
	if string(got) != "abc" || !errors.Is(err, failure) {
		t.Errorf("got %q, error %v", got, err)
	}
}

func TestAReadThatWaitsIsInterrupted(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	r := Interruptible(ctx, silent)
	go cancel()
	if _, err := r.Read(make([]byte, 1)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
