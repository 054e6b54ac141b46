// Package fault defines the errors that a user can act on. Each has a code,
// which fixes its HTTP status and exit code, and a message that is safe to show.
package fault

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Code names a kind of fault. Codes are part of the API and never change.
type Code string

// The fault codes.
const (
	BadBundle           Code = "bad_bundle"
	TooLarge            Code = "too_large"
	Unauthenticated     Code = "unauthenticated"
	Forbidden           Code = "forbidden"
	Internal            Code = "internal"
	Usage               Code = "usage"
	NotFound            Code = "not_found"
	Busy                Code = "busy"
	DatabaseUnavailable Code = "database_unavailable"
	WrongPassphrase     Code = "wrong_passphrase"
	PassphraseRequired  Code = "passphrase_required"
	BundleLocked        Code = "bundle_locked"
	UnlockThrottled     Code = "unlock_throttled"
	SignInThrottled     Code = "sign_in_throttled"
	SessionsFull        Code = "sessions_full"
	PlanBlocked         Code = "plan_blocked"
	PlanStale           Code = "plan_stale"
	ApplyRefused        Code = "apply_refused"
	ApprovalRequired    Code = "approval_required"
	RequestClosed       Code = "request_closed"
	UntrustedBundle     Code = "untrusted_bundle"
	// These two are the command line's alone.
	WriteFailed Code = "write_failed"
	CheckFailed Code = "check_failed"
)

func (c Code) outcome() (status, exit int) {
	switch c {
	case BadBundle:
		return http.StatusBadRequest, 1
	case TooLarge:
		return http.StatusRequestEntityTooLarge, 1
	case Unauthenticated:
		return http.StatusUnauthorized, 1
	case Forbidden:
		return http.StatusForbidden, 1
	case NotFound:
		return http.StatusNotFound, 1
	case Usage:
		return http.StatusBadRequest, 2
	case UntrustedBundle:
		return http.StatusUnprocessableEntity, 1
	case PlanBlocked, PlanStale, ApplyRefused, ApprovalRequired, RequestClosed:
		return http.StatusConflict, 3
	case WrongPassphrase, PassphraseRequired:
		return http.StatusUnprocessableEntity, 4
	case BundleLocked:
		return http.StatusLocked, 4
	case UnlockThrottled, SignInThrottled:
		return http.StatusTooManyRequests, 4
	case Busy, DatabaseUnavailable, SessionsFull:
		return http.StatusServiceUnavailable, 5
	default:
		return http.StatusInternalServerError, 1
	}
}

// Status is the code's HTTP status.
func (c Code) Status() int {
	status, _ := c.outcome()
	return status
}

// Exit is the code's process exit code.
func (c Code) Exit() int {
	_, exit := c.outcome()
	return exit
}

// Error is a fault. Its message says what happened and what to do, and never
// holds a secret. Its cause is for the log alone.
type Error struct {
	Code       Code
	Message    string
	RetryAfter time.Duration
	Cause      error
}

// New returns a fault with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Because records the underlying error.
func (e *Error) Because(cause error) *Error {
	e.Cause = cause
	return e
}

// Retry records how long to wait before another attempt.
func (e *Error) Retry(after time.Duration) *Error {
	e.RetryAfter = after
	return e
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// As returns the fault in err's chain, or nil.
func As(err error) *Error {
	f, _ := errors.AsType[*Error](err)
	return f
}

// Is reports whether err is a fault with the given code.
func Is(err error, code Code) bool {
	f := As(err)
	return f != nil && f.Code == code
}
