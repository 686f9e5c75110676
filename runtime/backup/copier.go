package backup

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tandem-platform/tandem/internal/block"
	"github.com/tandem-platform/tandem/journal"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
)

// copyPart makes a node's backup of a cut.Stream. The stream is such a backup without its header and
// its end, so an unpacker checks it on the way.
func copyPart(ctx context.Context, out output, stream io.Reader, last journal.Position) (Summary, error) {
	s := &source{scanner: block.NewScanner(stream, journal.MaxBlockBytes), block: encodeHeader(last.Epoch), passed: out}
	u := unpacker{source: s}
	err := u.readHistory(ctx)
	if damage, ok := errors.AsType[*journal.Damage](err); ok {
		err = damage.Cause // there is no file to blame
	}
	switch {
	case s.block != nil && s.block.Kind() == cut.KindEnd && len(s.block.Body()) > 0:
		return Summary{}, fmt.Errorf("the node says: %.500s", s.block.Body())
	case errors.Is(err, errCutShort), errors.Is(err, io.ErrUnexpectedEOF):
		return Summary{}, errors.New("the node stopped sending")
	case err != nil:
		return Summary{}, err
	case u.state.Position != last:
		return Summary{}, fmt.Errorf("its journal has record %v where the cut was at %v", u.state.Position, last)
	case len(u.state.Segments) > 0:
		return Summary{}, errRetained
	}
	summary := summarise(u.state, u.first)
	return summary, out.end(summary)
}
