package web

import (
	"time"

	"transport/internal/fault"
)

// Any request.

func errNoSuchRoute(method string) error {
	return fault.New(fault.NotFound,
		"There is nothing to %s at this address. Check it, or go to the start page.", method)
}

func errCrossSite() error {
	return fault.New(fault.Forbidden, "The request came from another site, so it was refused. "+
		"Use Transport's own pages; a proxy must pass the Host header on unchanged.")
}

func errRequestGivenUp() error {
	return fault.New(fault.Usage, "The request was given up before its answer. Send it again.")
}

// Forms and uploads.

func errFormTooSlow() error {
	return fault.New(fault.Usage, "The form stalled on its way to the server. Check your link, and send it again.")
}

func errUnreadableForm() error {
	return fault.New(fault.Usage, "The form is malformed or too large. "+
		"Reload the page, and select whole tables rather than thousands of entities.")
}

// errUnexpectedForm is for a value that none of the pages would have sent.
func errUnexpectedForm() error {
	return fault.New(fault.Usage, "The form does not fit what it was made for. Reload the page, and try again.")
}

func errUnreadableKey(text string, cause error) error {
	return fault.New(fault.Usage, "The key “%s” cannot be read: %v.", text, cause)
}

func errNoBundle() error {
	return fault.New(fault.Usage, "No bundle was sent. Choose a .bundle file, and send it in the field “bundle”.")
}

func errUploadTooSlow(limit time.Duration) error {
	return fault.New(fault.TooLarge, "The upload stalled, or took more than the limit of %.0f seconds. "+
		"Try again over a better link, or raise --max-upload-seconds.", limit.Seconds())
}

func errUploadCutShort(cause error) error {
	return fault.New(fault.Usage,
		"The upload was cut short, or is no multipart form. Send it again as multipart/form-data.").Because(cause)
}

// History.

func errNotAnImportID() error {
	return fault.New(fault.NotFound, "That is not the number of an import. Take it from the list of imports.")
}

func errNoSuchChange(importID int64) error {
	return fault.New(fault.NotFound, "Import %d has no such change. Pick one from its page.", importID)
}

// Requests for approval.

func errNotARequestID() error {
	return fault.New(fault.NotFound, "That is not the number of a request. Take it from the list of requests.")
}

func errNoSuchRequestedChange(id int64) error {
	return fault.New(fault.NotFound, "Request %d has no such change. Pick one from its page.", id)
}

// The API.

func errRepeatedField(name string) error {
	return fault.New(fault.Usage, "The field %q is sent twice. Send it once.", name)
}

func errFieldTooLarge(name string) error {
	return fault.New(fault.TooLarge,
		"The field %q is over the limit of %d MiB. Check that it is the right file.", name, maxFormBytes>>20)
}

func errUnknownField(name string) error {
	return fault.New(fault.Usage, "This request has no field %q. The OpenAPI document lists those that it has.", name)
}

func errEmptyExpectedPlan() error {
	return fault.New(fault.Usage,
		"The field “expect_plan” is empty, which would accept any plan. Give the digest that a preview showed.")
}

func errRehearsalOfApply() error {
	return fault.New(fault.Usage, "Nothing was changed: this request applies a plan, and has no field “rehearse”. "+
		"Send that field with a preview.")
}

func errRehearseInQuery() error {
	return fault.New(fault.Usage, "Nothing was done: “rehearse” is a field of a preview's form, and no part of "+
		"the address. Send it there.")
}

func errNotTrueOrFalse(name string) error {
	return fault.New(fault.Usage, "“%s” must be true or false.", name)
}

// errNotJSONLike takes an example of the body that a route expects.
func errNotJSONLike(example string) error {
	return fault.New(fault.Usage, "The body is not the JSON that this request takes. Send one like %s; "+
		"the OpenAPI document lists its members.", example)
}

func errEmptyHead() error {
	return fault.New(fault.Usage, "“head” is empty, so nothing would be looked for. Give a hash, or leave it out.")
}

func errUnknownDetail() error {
	return fault.New(fault.Usage, "“detail” must be all, changed or summary.")
}

func errNotExportJSON() error {
	return fault.New(fault.Usage, "The body is not the JSON of an export. "+
		`Send one like {"select": ["template:*"], "passphrase": "…"}; the OpenAPI document lists its members.`)
}

func errBadLimitOrOffset() error {
	return fault.New(fault.Usage, "“limit” must be a whole number from 1, and “offset” one from 0.")
}
