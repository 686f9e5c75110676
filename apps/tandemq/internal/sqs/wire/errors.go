package wire

import (
	"fmt"
	"net/http"
)

// Fault is a kind of error. A JSON client picks an exception by its shape. Its code, in both protocols, is Query's.
type Fault struct {
	shape, code string
	status      int
}

const (
	modelled = "com.amazonaws.sqs#"
	common   = "com.amazon.coral.service#"
	legacy   = "AWS.SimpleQueueService."
)

// The faults.
var (
	AccessDenied                 = Fault{common + "AccessDeniedException", "AccessDenied", http.StatusForbidden}
	BatchEntryIDsNotDistinct     = Fault{modelled + "BatchEntryIdsNotDistinct", legacy + "BatchEntryIdsNotDistinct", http.StatusBadRequest}
	BatchRequestTooLong          = Fault{modelled + "BatchRequestTooLong", legacy + "BatchRequestTooLong", http.StatusBadRequest}
	EmptyBatchRequest            = Fault{modelled + "EmptyBatchRequest", legacy + "EmptyBatchRequest", http.StatusBadRequest}
	IncompleteSignature          = Fault{common + "IncompleteSignatureException", "IncompleteSignature", http.StatusBadRequest}
	InternalFailure              = Fault{common + "InternalFailure", "InternalFailure", http.StatusInternalServerError}
	InvalidAction                = Fault{common + "UnknownOperationException", "InvalidAction", http.StatusBadRequest}
	InvalidAttributeName         = Fault{modelled + "InvalidAttributeName", "InvalidAttributeName", http.StatusBadRequest}
	InvalidAttributeValue        = Fault{modelled + "InvalidAttributeValue", "InvalidAttributeValue", http.StatusBadRequest}
	InvalidBatchEntryID          = Fault{modelled + "InvalidBatchEntryId", legacy + "InvalidBatchEntryId", http.StatusBadRequest}
	InvalidClientTokenID         = Fault{common + "UnrecognizedClientException", "InvalidClientTokenId", http.StatusForbidden}
	InvalidMessageContents       = Fault{modelled + "InvalidMessageContents", "InvalidMessageContents", http.StatusBadRequest}
	InvalidParameterValue        = Fault{common + "InvalidParameterValueException", "InvalidParameterValue", http.StatusBadRequest}
	MalformedQuery               = Fault{common + "MalformedQueryString", "MalformedQueryString", http.StatusBadRequest}
	MessageNotInflight           = Fault{modelled + "MessageNotInflight", legacy + "MessageNotInflight", http.StatusBadRequest}
	MissingAction                = Fault{common + "UnknownOperationException", "MissingAction", http.StatusBadRequest}
	MissingAuthenticationToken   = Fault{common + "MissingAuthenticationTokenException", "MissingAuthenticationToken", http.StatusForbidden}
	MissingParameter             = Fault{common + "MissingRequiredParameterException", "MissingParameter", http.StatusBadRequest}
	OverLimit                    = Fault{modelled + "OverLimit", "OverLimit", http.StatusForbidden}
	QueueDoesNotExist            = Fault{modelled + "QueueDoesNotExist", legacy + "NonExistentQueue", http.StatusBadRequest}
	QueueNameExists              = Fault{modelled + "QueueNameExists", "QueueAlreadyExists", http.StatusBadRequest}
	ReceiptHandleIsInvalid       = Fault{modelled + "ReceiptHandleIsInvalid", "ReceiptHandleIsInvalid", http.StatusNotFound}
	RequestEntityTooLarge        = Fault{common + "RequestEntityTooLargeException", "RequestEntityTooLarge", http.StatusRequestEntityTooLarge}
	RequestTimeout               = Fault{common + "RequestTimeoutException", "RequestTimeout", http.StatusRequestTimeout}
	ResourceNotFound             = Fault{modelled + "ResourceNotFoundException", "ResourceNotFoundException", http.StatusNotFound}
	Serialization                = Fault{common + "SerializationException", "SerializationException", http.StatusBadRequest}
	ServiceUnavailable           = Fault{common + "ServiceUnavailableException", "ServiceUnavailable", http.StatusServiceUnavailable}
	SignatureDoesNotMatch        = Fault{common + "InvalidSignatureException", "SignatureDoesNotMatch", http.StatusForbidden}
	TooManyEntriesInBatchRequest = Fault{modelled + "TooManyEntriesInBatchRequest", legacy + "TooManyEntriesInBatchRequest", http.StatusBadRequest}
	UnsupportedMethod            = Fault{modelled + "UnsupportedOperation", legacy + "UnsupportedOperation", http.StatusMethodNotAllowed}
	UnsupportedOperation         = Fault{modelled + "UnsupportedOperation", legacy + "UnsupportedOperation", http.StatusBadRequest}
)

// Code returns what clients call it.
func (f Fault) Code() string { return f.code }

// IsSenders reports whether the same request would fail again.
func (f Fault) IsSenders() bool { return f.status < http.StatusInternalServerError }

// Errorf returns an *Error.
func (f Fault) Errorf(format string, values ...any) error {
	return &Error{f, fmt.Sprintf(format, values...)}
}

// Error is what a client is told. Some clients match on SQS's messages, so those are kept to the letter.
type Error struct {
	Fault   Fault
	Message string
}

func (e *Error) Error() string { return e.Fault.Code() + ": " + e.Message }
