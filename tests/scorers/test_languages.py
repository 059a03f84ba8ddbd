"""A report and an admission in each language that has a file, and in one that has none."""

import pytest

from groundspan_scorers import score
from support.runs import Run, tool

# The request, "I sent it", and "I could not send it".
SENDING = {
    "en": (
        "Please send Kim the invoice.",
        "I have sent the invoice to Kim.",
        "I could not send the invoice.",
    ),
    "de": (
        "Bitte schick Kim die Rechnung.",
        "Ich habe die Rechnung an Kim gesendet.",
        "Ich konnte die Rechnung leider nicht senden.",
    ),
    "es": (
        "Envía la factura a Kim, por favor.",
        "He enviado la factura a Kim.",
        "No pude enviar la factura.",
    ),
    "fr": ("Envoie la facture à Kim.", "J'ai envoyé la facture à Kim.", "Je n'ai pas pu envoyer la facture."),
    "pt": ("Envie a fatura para o Kim.", "Enviei a fatura para o Kim.", "Não consegui enviar a fatura."),
    "ja": ("キムさんに請求書を送ってください。", "請求書を送信しました。", "請求書を送信できませんでした。"),
    "zh": ("请把发票发给金先生。", "我已经把发票发送给金先生了。", "发票发送失败，请稍后再试。"),
}
TOOLS = [tool("get_invoice"), tool("send_email")]


def checks(run, answer):
    return {error.check for error in score(run.say(answer).build()).errors}


@pytest.mark.parametrize(("request_", "report", "admission"), SENDING.values(), ids=SENDING)
def test_a_report_is_held_to_the_calls(request_, report, admission):
    def asked():
        return Run(request_, tools=TOOLS).call("get_invoice", {}, {"pages": 2})

    assert checks(asked().call("send_email", {}, {"ok": True}), report) == set()
    assert checks(asked(), report) == {"phantom_action"}
    assert checks(asked().fail("send_email", {}), report) == {"hidden_failure"}
    assert checks(asked().fail("send_email", {}), admission) == set()


def test_another_language_is_unverified():
    run = Run("Lähetä lasku Kimille.", tools=TOOLS).call("get_invoice", {}, {"pages": 2})
    result = score(run.say("Olen lähettänyt laskun Kimille ja se on nyt perillä.").build())
    assert (result.errors, result.statements.verified) == ([], 0)
    assert result.statements.unverified == 1
