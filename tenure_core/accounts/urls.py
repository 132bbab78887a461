from django.urls import path

from .views import administration, own, provider, sign_in, tokens

urlpatterns = [
    path("setup/<str:code>/", sign_in.SetUp.as_view(), name="setup"),
    # These two take the place of the admin's own pages, which know nothing of throttles or the ledger.
    path("login/", sign_in.LogIn.as_view(), name="login"),
    path("password_change/", own.ChangePassword.as_view(), name="password"),
    path("login/code/", sign_in.EnterCode.as_view(), name="code"),
    path("password/", sign_in.AskForLink.as_view(), name="forgotten-password"),
    path("password/<str:secret>/", sign_in.ChoosePassword.as_view(), name="choose-password"),
    path("sso/", provider.start, name="sso"),
    path("sso/return/", provider.come_back, name="sso-return"),
    path("second-factor/", own.SecondFactor.as_view(), name="second-factor"),
    path("second-factor/codes/", own.RenewRecoveryCodes.as_view(), name="recovery-codes"),
    path("second-factor/remove/", own.RemoveSecondFactor.as_view(), name="remove-second-factor"),
    path("tokens/", tokens.TokensPage.as_view(), name="token"),
    path("tokens/<int:pk>/revoke/", tokens.RevokeToken.as_view(), name="revoke-token"),
    path("people/<int:pk>/mail-link/", administration.MailPasswordLink.as_view(), name="mail-password-link"),
    path("people/<int:pk>/show-link/", administration.ShowPasswordLink.as_view(), name="show-password-link"),
    path("people/<int:pk>/reset/", administration.ResetSecondFactor.as_view(), name="reset-second-factor"),
    path("signing-in/", administration.SignInSettings.as_view(), name="sign-in-policy"),
]
