"""An admin sets up who is told of alarms, and an operator sees that somebody is not."""

from playwright.sync_api import expect

from tests.support.air import ago, reading
from tests.support.browser import (
    allow_failed_requests,
    assert_accessible,
    button,
    panel,
    speak_chinese,
    visit,
)
from tests.support.receivers import Hook


def test_an_admin_adds_tests_changes_and_removes_a_recipient(page, server, errors):
    site = server.add_site()
    visit(page, server, f"{site}/settings/site")
    page.get_by_label("Language of messages").select_option("zh")
    button(page, "Save").click()
    expect(page.get_by_text("Saved")).to_be_visible()
    page.get_by_role("link", name="Alarm delivery").click()
    recipients, form = panel(page, "Recipients"), page.get_by_role("dialog")
    expect(recipients).to_contain_text("Nobody is told")
    expect(recipients).to_contain_text("works on the server’s own computer only")
    with Hook() as hook:
        button(page, "Add recipient").click()
        form.get_by_label("Name").fill("Night shift")
        form.get_by_label("Address").fill(hook.url)
        button(form, "Save").click()
        expect(form).to_contain_text("not an address of DingTalk")
        form.get_by_label("Address").fill(f"ntfy://{hook.address}/hunter2")
        assert_accessible(page)
        button(form, "Save").click()
        expect(recipients).to_contain_text("light and worse. Also silent")

        hook.answer = lambda _: 403
        button(page, "Send a test").click()
        expect(recipients).to_contain_text("refused the message with code 403")
        assert_accessible(page)
        button(page, "Change").click()
        form.get_by_label("Gas alarms").select_option("severe")
        form.get_by_label("Also silent").uncheck()
        button(form, "Save").click()
        expect(recipients).to_contain_text("severe only. Not silent")
        hook.answer = lambda _: 200
        button(page, "Send a test").click()
        expect(recipients).to_contain_text("The service took the test message")
    assert hook.titles == [f"[Downwind] {site}: 测试消息"]
    assert "hunter2" not in page.content()
    button(page, "Remove").click()
    button(form, "Remove").click()
    expect(recipients).to_contain_text("Nobody is told")
    allow_failed_requests(errors)


def test_an_operator_sees_a_failing_recipient_in_chinese_and_can_change_nothing(page, server):
    site = server.add_site()
    with Hook() as hook:
        hook.answer = lambda _: 503
        path = f"sites/{site}/recipients"
        recipient = server.post(path, name="值班群", address=f"ntfy://{hook.address}/topic")
        server.send(server.add_device(site), reading(ago(1), so2_ppm=50, landed=True))
        speak_chinese(page)
        visit(page, server, f"{site}/settings/delivery", server.post("tokens", role="operator")["token"])
        recipients = panel(page, "接收方")
        expect(recipients).to_contain_text("该服务拒收消息，代码 503")
        expect(recipients).to_contain_text("1 条消息待发")
        expect(recipients.get_by_role("button")).to_have_count(0)
        page.goto(f"{server.url}/#/sites/{site}/alarms")
        expect(page.get_by_role("main").locator(".notice")).to_contain_text(["值班群"])
        server.api.delete(f"{path}/{recipient['id']}")
        server.post(f"alarms/{server.alarms(site)[0]['id']}/close", reason="Over")
