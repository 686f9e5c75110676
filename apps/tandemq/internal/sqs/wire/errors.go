package wire

import (
	"fmt"
	"net/http"
)

// Fault is a kind of error.
type Fault int

// The faults.
const (
	AccessDenied Fault = iota
	BatchEntryIDsNotDistinct
	BatchRequestTooLong
	EmptyBatchRequest
	IncompleteSignature
	InternalFailure
	InvalidAction
	InvalidAttributeName
	InvalidAttributeValue
	InvalidBatchEntryID
	InvalidClientTokenID
	InvalidMessageContents
	InvalidParameterValue
	MalformedQuery
	MessageNotInflight
	MissingAction
	MissingAuthenticationToken
	MissingParameter
	OverLimit
	QueueDoesNotExist
	QueueNameExists
	ReceiptHandleIsInvalid
	RequestEntityTooLarge
	RequestTimeout
	ResourceNotFound
	Serialization
	ServiceUnavailable
	SignatureDoesNotMatch
	TooManyEntriesInBatchRequest
	UnsupportedMethod
	UnsupportedOperation
)

const (
	modelled = "com.amazonaws.sqs#"
	common   = "com.amazon.coral.service#"
	legacy   = "AWS.SimpleQueueService."
)

// A JSON client picks an exception by its shape. Its code, in both protocols, is Query's.
var faults = [...]struct {
	shape, code string
	status      int
}{
	AccessDenied:                 {common + "AccessDeniedException", "AccessDenied", http.StatusForbidden},
	BatchEntryIDsNotDistinct:     {modelled + "BatchEntryIdsNotDistinct", legacy + "BatchEntryIdsNotDistinct", http.StatusBadRequest},
	BatchRequestTooLong:          {modelled + "BatchRequestTooLong", legacy + "BatchRequestTooLong", http.StatusBadRequest},
	EmptyBatchRequest:            {modelled + "EmptyBatchRequest", legacy + "EmptyBatchRequest", http.StatusBadRequest},
	IncompleteSignature:          {common + "IncompleteSignatureException", "IncompleteSignature", http.StatusBadRequest},
	InternalFailure:              {common + "InternalFailure", "InternalFailure", http.StatusInternalServerError},
	InvalidAction:                {common + "UnknownOperationException", "InvalidAction", http.StatusBadRequest},
	InvalidAttributeName:         {modelled + "InvalidAttributeName", "InvalidAttributeName", http.StatusBadRequest},
	InvalidAttributeValue:        {modelled + "InvalidAttributeValue", "InvalidAttributeValue", http.StatusBadRequest},
	InvalidBatchEntryID:          {modelled + "InvalidBatchEntryId", legacy + "InvalidBatchEntryId", http.StatusBadRequest},
	InvalidClientTokenID:         {common + "UnrecognizedClientException", "InvalidClientTokenId", http.StatusForbidden},
	InvalidMessageContents:       {modelled + "InvalidMessageContents", "InvalidMessageContents", http.StatusBadRequest},
	InvalidParameterValue:        {common + "InvalidParameterValueException", "InvalidParameterValue", http.StatusBadRequest},
	MalformedQuery:               {common + "MalformedQueryString", "MalformedQueryString", http.StatusBadRequest},
	MessageNotInflight:           {modelled + "MessageNotInflight", legacy + "MessageNotInflight", http.StatusBadRequest},
	MissingAction:                {common + "UnknownOperationException", "MissingAction", http.StatusBadRequest},
	MissingAuthenticationToken:   {common + "MissingAuthenticationTokenException", "MissingAuthenticationToken", http.StatusForbidden},
	MissingParameter:             {common + "MissingRequiredParameterException", "MissingParameter", http.StatusBadRequest},
	OverLimit:                    {modelled + "OverLimit", "OverLimit", http.StatusForbidden},
	QueueDoesNotExist:            {modelled + "QueueDoesNotExist", legacy + "NonExistentQueue", http.StatusBadRequest},
	QueueNameExists:              {modelled + "QueueNameExists", "QueueAlreadyExists", http.StatusBadRequest},
	ReceiptHandleIsInvalid:       {modelled + "ReceiptHandleIsInvalid", "ReceiptHandleIsInvalid", http.StatusNotFound},
	RequestEntityTooLarge:        {common + "RequestEntityTooLargeException", "RequestEntityTooLarge", http.StatusRequestEntityTooLarge},
	RequestTimeout:               {common + "RequestTimeoutException", "RequestTimeout", http.StatusRequestTimeout},
	ResourceNotFound:             {modelled + "ResourceNotFoundException", "ResourceNotFoundException", http.StatusNotFound},
	Serialization:                {common + "SerializationException", "SerializationException", http.StatusBadRequest},
	ServiceUnavailable:           {common + "ServiceUnavailableException", "ServiceUnavailable", http.StatusServiceUnavailable},
	SignatureDoesNotMatch:        {common + "InvalidSignatureException", "SignatureDoesNotMatch", http.StatusForbidden},
	TooManyEntriesInBatchRequest: {modelled + "TooManyEntriesInBatchRequest", legacy + "TooManyEntriesInBatchRequest", http.StatusBadRequest},
	UnsupportedMethod:            {modelled + "UnsupportedOperation", legacy + "UnsupportedOperation", http.StatusMethodNotAllowed},
	UnsupportedOperation:         {modelled + "UnsupportedOperation", legacy + "UnsupportedOperation", http.StatusBadRequest},
}

// Code returns what clients call it.
func (f Fault) Code() string { return faults[f].code }

// IsSenders reports whether the same request would fail again.
func (f Fault) IsSenders() bool { return faults[f].status < http.StatusInternalServerError }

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
