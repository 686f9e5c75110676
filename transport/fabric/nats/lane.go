package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/fabric"
)

// lane describes the stream. Its creation time is only a hint: a copy has another, and on
// version 2.12.14 an edit and a restart change it (nats-server's pull requests 8449 and 8471).
func (s *session) lane(watermark transport.Position) fabric.Lane {
	info := s.stream.CachedInfo()
	created := uint64(info.Created.UnixMicro())
	return fabric.Lane{
		Identity: created, Epoch: created, Original: created == watermark.Epoch,
		First: max(info.State.FirstSeq, 1), Last: info.State.LastSeq, Find: s.find,
	}
}

// find asks the stream's leader. The library's own call may ask a replica that is behind.
func (s *session) find(ctx context.Context, seq uint64) (fabric.Record, error) {
	var answer struct {
		Error   *jetstream.APIError
		Message struct {
			Seq  uint64
			Data []byte
			Time time.Time
		}
	}
	subject := jetstream.DefaultAPIPrefix + "STREAM.MSG.GET." + s.stream.CachedInfo().Config.Name
	err := s.within(ctx, func(ctx context.Context) error {
		reply, err := s.RequestWithContext(ctx, subject, fmt.Appendf(nil, `{"seq":%d,"next_by_subj":">"}`, seq))
		if err != nil {
			return err
		}
		return json.Unmarshal(reply.Data, &answer)
	})
	switch {
	case err != nil:
		return fabric.Record{}, err
	case answer.Error == nil:
		m := answer.Message
		return fabric.Record{Body: m.Data, Position: transport.Position{Seq: m.Seq}, UnixMicros: m.Time.UnixMicro()}, nil
	case answer.Error.ErrorCode == jetstream.JSErrCodeMessageNotFound:
		return fabric.Record{}, nil
	}
	return fabric.Record{}, answer.Error
}

// checkSame fails if the stream has been made again since it was described.
func (s *session) checkSame(ctx context.Context) error {
	created := s.stream.CachedInfo().Created
	now, err := s.stream.Info(ctx)
	if err == nil && !now.Created.Equal(created) {
		return errors.New("the stream has changed while it was being opened")
	}
	return err
}
