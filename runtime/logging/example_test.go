package logging_test

import (
	"log/slog"
	"os"

	"github.com/tandem-platform/tandem/runtime/logging"
)

func Example() {
	logger := logging.New(os.Stderr, slog.LevelInfo)
	logger.Info("started", "port", 7400)
}
