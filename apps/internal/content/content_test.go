package content_test

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

func packed(t *testing.T, text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	if _, err := io.WriteString(w, text); cmp.Or(err, w.Close()) != nil {
		t.Fatal("cannot pack")
	}
	return out.String()
}

func read(source io.Reader) (string, error) {
	unpacked, err := content.Gunzip("f", source)
	if err != nil {
		return "", err
	}
	all, err := io.ReadAll(unpacked)
	return string(all), err
}

func TestFilesReadAlikePackedOrNot(t *testing.T) {
	for _, text := range []string{"", "a", "\x1f", "a,b\n1,2\n"} {
		for _, file := range []string{text, packed(t, text), packed(t, text[:len(text)/2]) + packed(t, text[len(text)/2:])} {
			if got, err := read(iotest.OneByteReader(strings.NewReader(file))); got != text || err != nil {
				t.Errorf("%q gave %q, %v", file, got, err)
			}
		}
	}
}

func TestDamageIsReported(t *testing.T) {
	file := packed(t, "a,b\n")
	if _, err := read(strings.NewReader(file[:5])); err == nil || !strings.HasPrefix(err.Error(), "f is a damaged gzip file") {
		t.Errorf("a cut header gave %v", err)
	}
	if _, err := read(strings.NewReader(file[:len(file)-1])); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a cut end gave %v", err)
	}
}

func TestAFailureWhileLookingIsNotLost(t *testing.T) {
	failsOnce := iotest.TimeoutReader(iotest.OneByteReader(strings.NewReader("abc")))
	if got, err := read(failsOnce); got != "a" || !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyABareNaNIsMended(t *testing.T) {
	const text, want = `{"NaN": NaN, "a\"NaN\\": [NaN,false,"N"]}`, `{"NaN": "" , "a\"NaN\\": ["" ,false,"N"]}`
	got, err := io.ReadAll(&content.NaNs{From: iotest.OneByteReader(strings.NewReader(text))})
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
