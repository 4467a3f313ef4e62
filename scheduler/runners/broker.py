"""The Celery application, and its connection to Redis."""

from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode

from celery import Celery
from kombu.exceptions import OperationalError

from scheduler.errors import SettingsError
from scheduler.settings import Settings
from storage.errors import Unavailable

VERIFY_TLS = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}


def celery_app(settings: Settings) -> Celery:
    app = Celery("maskwatch", broker=_broker_url(settings.broker_url or ""), set_as_current=False)
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,  # The tick sends a fetch again if it has not started.
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={
            # The database recovers lost work, so messages need no acknowledgement. With them, one that fails while
            # Redis is down holds its prefetch slot for ever, and a worker with one slot never takes another task.
            "ack_emulation": False,
            "socket_timeout": 10,
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
        },
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        # This affects only late acknowledgements, which we do not use, but Celery warns when it is False.
        worker_cancel_long_running_tasks_on_connection_loss=True,
    )
    return app


def top_up(app: Celery, role: str, messages: Sequence[tuple[float, ...]], most: int) -> None:
    """Sends messages to a role until its queue holds `most`, so that workers that are busy or away cannot fill Redis.

    No work is lost with the others, since a worker finds it in the database whichever message wakes it.
    """
    if not messages:
        return
    with app.producer_or_acquire() as producer:
        try:
            waiting = producer.channel.queue_declare(role).message_count
            for arguments in messages[: max(most - waiting, 0)]:
                app.send_task(role, arguments, queue=role, producer=producer)
        except (OperationalError, *producer.connection.connection_errors, *producer.connection.channel_errors) as error:
            raise Unavailable(f"cannot reach Redis: {error}") from error


def _broker_url(url: str) -> str:
    """The address with TLS verification added, since Celery's default for rediss:// accepts any certificate.

    It goes in the query because any `ssl_` option there, such as `ssl_ca_certs`, replaces all of `broker_use_ssl`.
    """
    if url.startswith("redis://"):
        return url
    if not url.startswith("rediss://"):
        raise SettingsError("set MASKWATCH_BROKER_URL to a redis:// address, or use `maskwatch run`, which needs none")
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    for name, required in VERIFY_TLS.items():
        if options.get(name, required).lower().removeprefix("cert_") != required:
            raise SettingsError(
                f"MASKWATCH_BROKER_URL: Redis's certificate is always verified, so remove {name}, "
                "and name a private authority's certificate in SSL_CERT_FILE"
            )
    return f"{address}?{urlencode(options | VERIFY_TLS)}"
