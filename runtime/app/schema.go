package app

import "github.com/tandem-platform/tandem/model"

// Schema returns the model that some handlers were generated from.
func Schema(handlers Handlers) (*model.Schema, error) {
	return model.Decode(handlers.Bind().State.Schema)
}
