from tests.support.browser import create_admin


def test_token_form_applies_once_for_a_double_click_and_a_reload(page, installation):
    with installation.serve() as server:
        create_admin(page, server)
        page.goto(f"{server.address}/account/")
        page.get_by_label("What it is for").fill("script")
        page.get_by_role("button", name="Create a token").dblclick()
        page.locator("#secret").wait_for()
        page.reload()
        page.get_by_text("already been sent").wait_for()
        assert page.get_by_role("button", name="Revoke").count() == 1


def test_form_restored_from_history_is_a_new_submission(page, installation):
    with installation.serve() as server:
        create_admin(page, server)
        page.goto(f"{server.address}/users/")
        for _attempt in range(2):
            page.get_by_label("Username").fill("second")
            with page.expect_navigation():
                page.locator("main button.primary").click()
            response_text = page.locator("main").inner_text()
            page.go_back()
        assert "already exists" in response_text
