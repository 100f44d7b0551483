package web

import (
	"net/http"
	"net/url"

	"orrery.internal/orrery/internal/fault"
	"orrery.internal/orrery/internal/signin"
)

const (
	flowCookie  = "orrery_sign_in"
	flowSeconds = 600
	// maxReturnPath keeps the flow within a cookie.
	maxReturnPath = 1000
)

func showSignIn(v *visit) error { return beginSignIn(v, v.asked("then")) }

func beginSignIn(v *visit, then string) error {
	if v.SignIn.Provider == nil {
		return v.show(byLinkPage(v))
	}
	provider, flow, err := v.SignIn.Begin(v.ctx())
	if err != nil {
		return err
	}
	if len(then) > maxReturnPath {
		then = "/"
	}
	v.SetCookie(v.w, flowCookie, url.Values{"state": {flow.State}, "nonce": {flow.Nonce}, "verifier": {flow.Verifier}, "then": {then}}.Encode(), flowSeconds)
	v.w.Header().Set("Location", provider)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

func finishSignIn(v *visit) error {
	kept, _ := url.ParseQuery(v.Cookie(v.r, flowCookie)) // a broken one has no state
	v.SetCookie(v.w, flowCookie, "", -1)
	answer := v.query
	if answer.Has("error") && answer.Get("state") != "" && answer.Get("state") == kept.Get("state") {
		return fault.Forbidden.Errorf("the provider refused the sign-in: %.100s %.300s", answer.Get("error"), answer.Get("error_description"))
	}
	flow := signin.Flow{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	secret, err := v.SignIn.Finish(v.ctx(), v.caller, flow, answer.Get("state"), answer.Get("code"))
	return startSession(v, secret, kept.Get("then"), err)
}

func startSession(v *visit, secret, then string, err error) error {
	if err != nil {
		return err
	}
	v.SetSession(v.w, secret, int(signin.SessionLife.Seconds()))
	return v.goTo(then)
}

// showLink does not use the link up, since mail and chat programs open links to preview them.
func showLink(v *visit) error { return v.show(linkPage(v)) }

func useLink(v *visit) error {
	secret, err := v.SignIn.UseLink(v.ctx(), v.caller, v.sent("code"))
	return startSession(v, secret, "/", err)
}

func showLogin(v *visit) error {
	code := v.asked("code")
	if v.caller.IsAnonymous() {
		return beginSignIn(v, signin.DevicePath+"?"+url.Values{"code": {code[:min(len(code), 20)]}}.Encode())
	}
	if code == "" {
		return v.show(codePage(v))
	}
	login, err := v.SignIn.Waiting(v.ctx(), v.caller, code)
	if err != nil {
		v.status, v.refusal = v.Explain(v.ctx(), err)
		return v.show(codePage(v))
	}
	return v.show(approveLoginPage(v, login.Code, login.Device, login.Address))
}

func decideLogin(v *visit) error {
	approve := v.sent("decision") == "approve"
	if err := v.SignIn.Decide(v.ctx(), v.caller, v.sent("code"), approve); err != nil {
		return err
	}
	if approve {
		return v.show(messagePage(v, "Approved", "You can go back to the terminal."))
	}
	return v.show(messagePage(v, "Denied", "That terminal gets nothing."))
}

func signOut(v *visit) error {
	if _, ok := v.caller.InBrowser(); ok {
		if err := v.Auth.RevokeToken(v.ctx(), v.caller, v.caller.Token); err != nil {
			return err
		}
	}
	v.SetSession(v.w, "", -1)
	return v.goTo("/")
}
