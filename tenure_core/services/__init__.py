from .administration import (
    add_group_rule,
    add_person,
    add_team,
    administer,
    change_installation,
    change_sign_in_policy,
    grant_role,
    set_password,
)
from .first_account import FIRST_TEAM, is_set_up, set_up, setup_code, setup_link, stand_in
from .tokens import MOST_TOKEN_DAYS, issue_token, revoke_token
