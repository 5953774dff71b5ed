// Package receipts keeps what each form was answered, so that a form is done once however often it is sent,
// and to whichever control instance.
//
// An answer may hold a secret, such as a new key. So it is sealed with a key that is derived from the
// request, and only the same request can open it.
package receipts
