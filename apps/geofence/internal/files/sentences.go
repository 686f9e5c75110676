package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-platform/tandem/apps/internal/content"
)

// The standard allows 82, which precise receivers exceed.
const maxSentenceBytes = 256

// eachSentence gives take the text from each $ to the end of its line or the
// next $. Logs have time stamps, binary messages and noise between sentences.
func eachSentence(source io.Reader, take func(sentence string, line int) error) error {
	in, sentence, last := bufio.NewReader(content.AsUTF8(source)), make([]byte, 0, maxSentenceBytes), byte(0)
	for line := 1; ; {
		b, err := in.ReadByte()
		if len(sentence) > 0 && (err != nil || b == '$' || b == '\r' || b == '\n') {
			if err := take(string(sentence[1:]), line); err != nil {
				return err
			}
			sentence = sentence[:0]
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case b == '\r', b == '\n' && last != '\r':
			line++
		case b == '$', len(sentence) > 0 && len(sentence) < maxSentenceBytes:
			sentence = append(sentence, b)
		}
		last = b
	}
}

func checksum(body string) string {
	var sum byte
	for _, b := range []byte(body) {
		sum ^= b
	}
	return fmt.Sprintf("%02X", sum)
}

var (
	nmeaClock   = regexp.MustCompile(`^([01]\d|2[0-3])([0-5]\d)((?:[0-5]\d|60)(?:\.\d*)?)$`)
	nmeaDegrees = regexp.MustCompile(`^(\d{0,3})([0-5]\d(?:\.\d*)?|60(?:\.0*)?)$`)
)

// parseClock reads hhmmss.ss as the time since midnight.
func parseClock(text string) (time.Duration, error) {
	parts := nmeaClock.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%.40q is not a time of day, hhmmss", text)
	}
	return time.ParseDuration(parts[1] + "h" + parts[2] + "m" + parts[3] + "s")
}

// parseMinutes reads dddmm.mm and its hemisphere. The second of the sides is negative.
func parseMinutes(text, side, sides string) (float64, error) {
	parts := nmeaDegrees.FindStringSubmatch(text)
	if parts == nil || len(side) != 1 || !strings.Contains(sides, side) {
		return 0, fmt.Errorf("%.40q is not degrees and minutes, then %c or %c", text+","+side, sides[0], sides[1])
	}
	degrees, _ := strconv.ParseFloat("0"+parts[1], 64) // the pattern has checked both
	minutes, _ := strconv.ParseFloat(parts[2], 64)
	if degrees += minutes / 60; side == sides[1:] {
		return -degrees, nil
	}
	return degrees, nil
}
