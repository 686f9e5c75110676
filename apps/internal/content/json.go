package content

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// JSONValues yields each of the values that follow one another in a file, or each item if the first is a list.
// It ends at the first error, which is tooLarge for a value that is over a limit in bytes.
func JSONValues(source io.Reader, limit int64, tooLarge error) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		limited := &io.LimitedReader{R: source, N: limit}
		values := json.NewDecoder(limited)
		values.More() // which passes over any space
		start, _ := io.ReadAll(values.Buffered())
		isList := bytes.HasPrefix(start, []byte("["))
		if isList {
			_, _ = values.Token() // it has been seen
		}
		for ; ; limited.N = limit {
			var value json.RawMessage
			var err error
			if isList && !values.More() {
				_, err = values.Token()
				isList = err != nil
			} else {
				err = values.Decode(&value)
			}
			switch {
			case err != nil && limited.N == 0:
				err = tooLarge
			case errors.Is(err, io.EOF) && !isList:
				return
			case err != nil:
				err = fmt.Errorf("the JSON is cut short or malformed, after byte %d: %w", values.InputOffset(), err)
			case value == nil: // the list has ended
				continue
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}
