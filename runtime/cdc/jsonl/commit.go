package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tandem-platform/tandem/runtime/cdc"
)

// JSON escapes a newline, so no value can pass for this.
const commitStart = "\n" + `{"op":"commit",`

const maxCommitBytes = 4 << 10

// commit is a checkpoint, and where its line ends.
type commit struct {
	checkpoint cdc.Checkpoint
	end        int64
}

// lastCommit searches from the file's end. It refuses a file that capture did not write.
func lastCommit(file *os.File) (commit, error) {
	const stride = 64 << 10
	info, err := file.Stat()
	if err != nil {
		return commit{}, err
	} else if !info.Mode().IsRegular() {
		return commit{}, fmt.Errorf("%s is not a plain file", file.Name())
	}
	if start, err := readAt(file, 0, len(header)); err != nil {
		return commit{}, err
	} else if !strings.HasPrefix(header, string(start)) {
		return commit{}, fmt.Errorf("%s does not start with %s, so this program will not write to it", file.Name(), strings.TrimSpace(header))
	}
	for end := info.Size(); end > 0; end -= stride {
		offset := max(end-stride, 0)
		text, err := readAt(file, offset, stride+maxCommitBytes)
		if err != nil {
			return commit{}, err
		}
		text = text[:bytes.LastIndexByte(text, '\n')+1] // a line with no end was never committed
		if i := bytes.LastIndex(text, []byte(commitStart)); i >= 0 {
			line, _, _ := bytes.Cut(text[i+1:], []byte("\n"))
			var parsed commitLine
			if err := json.Unmarshal(line, &parsed); err != nil {
				return commit{}, fmt.Errorf("%s is damaged at offset %d: %w", file.Name(), offset+int64(i)+1, err)
			}
			return commit{parsed.Checkpoint, offset + int64(i+len(line)+2)}, nil
		}
	}
	return commit{}, nil
}

func readAt(file *os.File, offset int64, most int) ([]byte, error) {
	text := make([]byte, most)
	n, err := file.ReadAt(text, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return text[:n], err
}
