package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// ErrRefused is wrapped by the error for a handler or a command that has failed, and for a dead letter
// or a timer that does not exist.
var ErrRefused = errors.New("refused")

// DeadLetter is a message that the app could not process, and why.
type DeadLetter struct {
	Position string    `json:"position"` // identifies the letter to Retry and Discard
	Time     time.Time `json:"time"`
	Source   string    `json:"source"`
	Channel  string    `json:"channel,omitempty"` // empty for a timer's message
	Cause    string    `json:"cause"`
	Message
}

// Message is a message as JSON, or as its bytes if the node cannot decode it.
type Message struct {
	Type string          `json:"type,omitempty"`
	JSON json.RawMessage `json:"message,omitempty"`

	Undecodable string `json:"undecodable,omitempty"` // why there is no JSON
	TypeID      uint32 `json:"type_id,omitempty"`
	Payload     []byte `json:"payload,omitempty"`
}

// DeadLetters calls visit for each of the app's dead letters, oldest first, until visit returns an
// error. The node may be either node of the pair, as it may for [Node.Retry] and [Node.Discard].
func (n Node) DeadLetters(ctx context.Context, visit func(DeadLetter) error) error {
	return readLines(ctx, n, "/dead-letters", visit)
}

// readLines visits each line of a listing. A listing that fails partway ends with a line that says why.
func readLines[Line DeadLetter | Timer | Page](ctx context.Context, n Node, path string, visit func(Line) error) error {
	body, err := n.open(ctx, http.MethodGet, path)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := json.NewDecoder(body); ; {
		var text json.RawMessage
		var line Line
		var failed failure
		err := lines.Decode(&text)
		if err == nil {
			err = errors.Join(json.Unmarshal(text, &line), json.Unmarshal(text, &failed))
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: reading %s: %w", n, path, err)
		case failed.Error != "":
			return fmt.Errorf("%s: %s", n, failed.Error)
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// Retry has the app handle the message of the dead letter at a position again. If the handler fails
// again, the dead letter stays.
func (n Node) Retry(ctx context.Context, position string) error {
	return n.order(ctx, "/dead-letters/"+url.PathEscape(position)+"/retry")
}

// Discard deletes the dead letter at a position.
func (n Node) Discard(ctx context.Context, position string) error {
	return n.order(ctx, "/dead-letters/"+url.PathEscape(position)+"/discard")
}
