package app

import "github.com/tandem-platform/tandem/model"

// Schema returns the model from which the handlers were generated.
func Schema(handlers Handlers) (*model.Schema, error) {
	return model.Decode(handlers.Bind().State.Schema)
}
