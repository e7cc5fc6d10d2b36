import com.xxl.job.core.context.XxlJobHelper;
import com.xxl.job.core.executor.impl.XxlJobSimpleExecutor;
import com.xxl.job.core.handler.annotation.XxlJob;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/** An ordinary XXL-JOB executor. Arguments: admin addresses, token, app, port, folder. */
public class Main {
  private static Path folder;

  @XxlJob("work")
  public void work() throws Exception {
    String name = XxlJobHelper.getJobParam();
    Files.writeString(
        folder.resolve("starts"), name + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    XxlJobHelper.log(
        "began {} as {}/{}", name, XxlJobHelper.getShardIndex(), XxlJobHelper.getShardTotal());
    if (name.equals("fail")) {
      throw new IllegalStateException("out of stock");
    }
    while (name.startsWith("held") && !Files.exists(folder.resolve(name))) {
      Thread.sleep(20);
    }
    XxlJobHelper.log("ended {}", name);
    XxlJobHelper.handleSuccess("did " + name);
  }

  public static void main(String[] args) throws Exception {
    folder = Path.of(args[4]);
    XxlJobSimpleExecutor executor = new XxlJobSimpleExecutor();
    executor.setAdminAddresses(args[0]);
    executor.setAccessToken(args[1]);
    executor.setAppname(args[2]);
    executor.setIp("127.0.0.1");
    executor.setPort(Integer.parseInt(args[3]));
    executor.setLogPath(folder.resolve("logs").toString());
    executor.setXxlJobBeanList(List.of(new Main()));
    executor.start();
    Thread.currentThread().join();
  }
}
