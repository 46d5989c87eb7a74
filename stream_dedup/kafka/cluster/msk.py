"""Tokens for Amazon MSK's IAM login, from AWS's own signer. Needs the extra `msk`."""

import logging
import os
import re
from functools import cache
from typing import Any

from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
from botocore.credentials import CredentialProvider, RefreshableCredentials
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from botocore.session import Session

from stream_dedup.errors import BrokerError, SettingsError

log = logging.getLogger(__name__)

_REGION = re.compile(r"\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com", re.IGNORECASE)


class Signer(CredentialProvider):  # type: ignore[misc]
    def __init__(self, region: str) -> None:
        self._region = region
        self._credentials: Any = None

    def load(self) -> Any:
        """A role's are kept: a new search would rename its session, which MSK then refuses."""
        if not isinstance(self._credentials, RefreshableCredentials):
            self._credentials = Session().get_credentials()
        if self._credentials is None:
            raise NoCredentialsError
        return self._credentials.get_frozen_credentials()

    def token(self, _: str) -> tuple[str, float]:
        """Each client calls it from a thread of its own, however long it is idle."""
        try:
            token, expires_ms = MSKAuthTokenProvider.generate_auth_token_from_credentials_provider(
                self._region, self
            )
        except Exception as error:  # the client drops the cause, and tries again
            log.warning("cannot sign a token for MSK: %s", error)
            raise
        return token, expires_ms / 1000


@cache
def signer_for(brokers: str) -> Signer:
    """Raises SettingsError without a region, and BrokerError without credentials."""
    try:
        signer = Signer(_region_of(brokers))
        signer.load()
    except (BotoCoreError, ClientError, OSError, RuntimeError) as error:
        raise BrokerError(
            "MSK's IAM login needs AWS credentials, from a role, AWS_PROFILE or "
            f"AWS_ACCESS_KEY_ID: {' '.join(str(error).split())}"
        ) from None
    return signer


def _region_of(brokers: str) -> str:
    if named := _REGION.search(brokers):
        return named[1].lower()
    if region := os.environ.get("AWS_REGION") or Session().get_config_variable("region"):
        return region
    raise SettingsError("the brokers' names do not show their AWS region, so set AWS_REGION")
